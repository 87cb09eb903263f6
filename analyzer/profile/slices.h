// slices.h: shares a cost out among the CPUs on which the timeline saw its stack.
#pragma once
#include "analyzer/profile/builder.h"

struct chain_cost {
    uint32_t first, metric;
    struct profile_slice place;
    struct cost cost;
};

// The timeline of the process being read, in chains by thread, node and event. Empty unless CPUs are wanted.
struct cpu_index {
    struct pair_map first_by_key;
    uint32_t *next;
    double *periods; // At a chain's first moment, the sum over the chain.
    // A stack can have many rows of samples. They are added up first, so that its chain is followed once.
    ARRAY(struct chain_cost) costs;
    struct pair_map cost_by_chain; // By the first moment and the metric.
};

struct cpu_index cpu_index_of(const struct builder *builder);

// Charges the cost to the node, and to the CPUs of the moments with the key's thread, node and event. That
// may be put off until slices_finish, which also frees the index.
void slices_spread(struct builder *builder, struct cpu_index *index, struct gmon_moment key, uint32_t node,
                   uint32_t metric, struct cost cost);
void slices_finish(struct builder *builder, struct cpu_index *index);
