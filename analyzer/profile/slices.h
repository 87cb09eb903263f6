// slices.h: shares a cost out among the CPUs on which the timeline saw its stack.
#pragma once
#include "analyzer/profile/builder.h"

// The timeline of the process being read, in chains by thread, node and event. Empty unless CPUs are wanted.
struct cpu_index {
    struct pair_map first_by_key;
    uint32_t *next;
    double *periods; // At a chain's first moment, the sum over the chain.
    // There too, the metrics that were shared out along it. A file that repeats a key must not make that
    // quadratic.
    uint32_t *charged;
};

struct cpu_index cpu_index_of(const struct builder *builder);
void cpu_index_free(struct cpu_index *index);

// Charges the cost to the node, and to the CPUs of the moments with the key's thread, node and event.
void slices_spread(struct builder *builder, struct cpu_index *index, struct gmon_moment key, uint32_t node,
                   uint32_t metric, struct cost cost);
