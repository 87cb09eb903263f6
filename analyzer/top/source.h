// source.h: a running program as a series of ever longer profiles. A command runs under the runtime, which
// counts its calls and saves as it goes; a process that has the runtime already is asked for snapshots;
// anything else is sampled from outside.
#pragma once
#include "analyzer/attach/attach.h"
#include "analyzer/profile/profile.h"

struct top_request {
    const struct target *target;
    uint64_t frequency; // Or 0.
    uint64_t delay_ns;  // Between refreshes.
    const char *output; // Where to leave the profile, or NULL.
    bool owns_terminal; // The command must keep off it.
};

struct top_source {
    const struct top_request *request;
    struct watch watch;
    char *subject;
    uint64_t refreshed_ns;

    pid_t asked;              // For snapshots; or 0.
    struct gmon_file *answer; // The newest.

    struct attach_request attach;
    struct attachment *attachment; // Or NULL.

    char *folder, *path; // Of a command's profile.
    struct observer *observer;
    uint64_t run_id, version;
    FILE *kept_output; // What the command would have written to the terminal, or NULL.
};

// The struct must not move. Call top_source_close only after success.
MUST_CHECK bool top_source_open(struct top_source *source, const struct top_request *request,
                                struct error *err);
// Waits for a short while, or until `input` (unless -1) can be read. False once the program has ended.
bool top_source_wait(struct top_source *source, int input);
// Whether it is time for a refresh. *out is then the run so far, or NULL if the program has done nothing new.
bool top_source_refresh(struct top_source *source, struct profile **out);
// The whole run, or NULL. Ends a command that is still running.
struct profile *top_source_finish(struct top_source *source);
// Saves the profile if that was asked for, and shows the output that was kept back.
MUST_CHECK bool top_source_close(struct top_source *source, struct error *err);
