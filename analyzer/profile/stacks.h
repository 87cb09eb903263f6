// stacks.h: from a process's stacks of addresses to the profile's tree of source functions.
#pragma once
#include "analyzer/profile/builder.h"

struct stack_totals {
    double ns;      // Charged to functions.
    double hook_ns; // Found on the way into a counting hook, and so the profiler's own.
    uint32_t ending_node;
};

// Adds the samples of the wanted threads of the process being read.
struct stack_totals stacks_add_process(struct builder *builder);
