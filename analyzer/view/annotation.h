// annotation.h: one function's source or machine code, with the costs of a listing beside it.
#pragma once
#include "analyzer/profile/machine_code.h"
#include "analyzer/view/listing.h"
#include "analyzer/view/misses.h"

enum annotation_kind {
    ANNOTATION_LINE,
    ANNOTATION_INSTRUCTION,
    ANNOTATION_HEADING,  // The start of another file, or of another copy of the code.
    ANNOTATION_GAP,      // Entries without cost were left out.
    ANNOTATION_UNPLACED, // Cost without a line or an instruction.
};

struct annotation_entry {
    enum annotation_kind kind;
    const char *text; // Printable, with tabs expanded; NULL if the source was not found.
    const char *file;
    uint32_t line;
    uint64_t address;
    const char *inlined; // The function from which an instruction was inlined, or NULL.
    struct cost self, total;
    double self_ns, total_ns;   // The same in the view's time.
    struct miss_figures misses; // In its own code and the libraries folded into it.
    bool is_counted;
    uint64_t executions;
    struct view_range calls; // In the annotation's `calls`.
};

// From one entry to one function.
struct annotation_call {
    const struct profile_function *callee;
    uint64_t calls;
    bool counted, through_library; // As in a listing.
    double amount, ns;             // In the view's metric, and in its time.
};

struct annotation {
    const struct view_row *row;
    ARRAY(struct annotation_entry) entries;
    ARRAY(struct annotation_call) calls;
    ARRAY(const char *) notes; // What is missing or doubtful, with the remedy.
    bool is_stale;             // The source is newer than the code.
    bool is_counted;           // Some entries have executions.
    struct string_pool strings;
};

struct annotation_options {
    bool with_code; // The profile must have been loaded `by_address`.
    bool all;       // No gaps.
};

// Makes annotations from one listing, and reads each source file once.
struct annotator;

struct annotator *annotator_create(const struct view *view, struct annotation_options options);
void annotator_free(struct annotator *annotator);
struct annotation annotation_create(struct annotator *annotator, uint32_t row);
void annotation_free(struct annotation *annotation);
