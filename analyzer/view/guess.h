// guess.h: stacks for a metric that has no callers, from the call counts. Private to this folder.
#pragma once
#include "analyzer/profile/profile.h"

// Laid out as the profile's. Each line keeps its own cost. The caller frees the nodes and the costs.
struct guessed {
    struct profile_node *nodes;
    size_t count;
    struct costs costs;
};

struct guessed guess_stacks(const struct profile *profile, const struct metric *metric);
