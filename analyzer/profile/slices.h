// slices.h: charges a cost to its node and, where the request or the report needs it, to its thread and CPU.
#pragma once
#include "analyzer/profile/builder.h"

// The timeline of the process being read, in chains by thread, node and event. Empty unless CPUs are wanted.
struct cpu_index {
    struct pair_map first_by_key;
    uint32_t *next;
    double *periods; // At a chain's first moment, the sum over the chain.
};

struct cpu_index cpu_index_of(const struct builder *builder);
void cpu_index_free(struct cpu_index *index);

void slices_charge(struct builder *builder, struct profile_slice slice);
// Shares the slice out among CPUs as the moments with the key's thread, node and event fell.
void slices_spread(struct builder *builder, struct cpu_index *index, struct gmon_moment key,
                   struct profile_slice slice);
