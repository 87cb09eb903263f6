// submission.h: a profile that is to be judged, and whether it is the whole of a run that ended well.
#pragma once
#include "analyzer/view/view.h"

struct submission_rules {
    int exit_status;   // That of a run that did its work.
    bool partial;      // Judge what there is, whatever is missing.
    const char *event; // The metric of the views, which must have been recorded; NULL for the default.
};

enum submission_state {
    SUBMISSION_OK,
    SUBMISSION_UNFINISHED, // The program crashed, failed or was stopped, or was not recorded throughout.
    SUBMISSION_DAMAGED,
    SUBMISSION_UNREADABLE,
    SUBMISSION_UNMEASURED, // It lacks the rules' event.
};

struct submission {
    char *path; // Printable.
    enum submission_state state;
    char *problem;  // One printable line with the cause and the remedy, or NULL if the state is OK.
    bool is_usable; // OK, or let through by the rules.
    // All NULL if nothing could be read. There are no views of one that is unmeasured.
    struct profile *profile;
    struct view *folded, *expanded;
};

// Never fails: what is wrong is in the result.
struct submission submission_load(struct profile_request request, struct submission_rules rules);
// Why a comparison of these usable ones may be unfair, or NULL. The baseline may be NULL.
const char *submission_doubt(const struct submission *submission, const struct submission *baseline);
void submission_free(struct submission *submission);            // Accepts a zeroed one.
const char *submission_state_name(enum submission_state state); // "ok", "unfinished" and so on
