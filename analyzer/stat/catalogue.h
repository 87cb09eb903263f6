// catalogue.h: events and whether each works here, for `hprof list`.
#pragma once
#include "analyzer/util/memory.h"
#include "base/event.h"

struct catalogue_row {
    struct event event;
    const char *alias, *help;
    const char *refusal; // NULL if it works.
    bool is_user_only;
};

struct catalogue {
    ARRAY(struct catalogue_row) rows;
};

// Tries the events of a kind, or one event, or those whose names contain the word. False if there are none.
bool catalogue_add(struct catalogue *catalogue, const char *word);
void catalogue_print_text(const struct catalogue *catalogue, FILE *out);
void catalogue_print_json(const struct catalogue *catalogue, FILE *out);
