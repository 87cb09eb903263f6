// viewing.h: the options that choose what part of a profile a command shows, and how it is arranged.
#pragma once
#include "analyzer/cli/options.h"
#include "analyzer/view/view.h"

// --expand, --no-inlines, --thread, --process, --focus, --ignore, --event and --source-dir.
extern const struct option_spec selection_options[];
// --sort, --group-by and --span.
extern const struct option_spec arrangement_options[];

// A zeroed one selects everything. The patterns point into the arguments.
struct viewing {
    struct profile_request request;
    struct view_narrowing narrowing;
    struct view_patterns source_folders;
    bool needs_timeline;
    const char *event;           // As --event gives it, or NULL.
    const struct metric *metric; // What that stands for, once the profile is loaded.
};

void viewing_read_selection(const struct arguments *arguments, struct viewing *viewing);
MUST_CHECK bool viewing_read_arrangement(const struct arguments *arguments, struct viewing *viewing,
                                         struct error *err);
// Loads the profile, and checks that it has the metric and what the narrowing asks for. `output` is -o's
// file, or NULL.
MUST_CHECK bool viewing_load(struct viewing *viewing, const char *output, struct profile **out,
                             struct error *err);
void viewing_free(struct viewing *viewing);
