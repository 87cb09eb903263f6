// timeline.h: single samples, with the machine addresses of their stacks.
#pragma once
#include "analyzer/profile/builder.h"

// For each node of the process being read, its number among the profile's addresses. The caller frees it.
uint32_t *timeline_addresses(struct builder *builder);
void timeline_add(struct builder *builder, const struct gmon_moment *moment, uint32_t node, uint32_t address,
                  double amount);
// The `amount` of each of the process's moments. The caller frees them.
double *timeline_amounts(const struct gmon_process *process);
void timeline_finish(struct profile *profile);
