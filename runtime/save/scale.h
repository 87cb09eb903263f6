// scale.h: makes sample weights add up to the CPU time that the kernel measured. Signal-safe.
#pragma once
#include "runtime/store/record.h"

struct scale {
    struct weight from, to;
};

struct scaled_record {
    struct record record; // A copy, since a running thread goes on writing to its tally.
    struct scale scale;
    uint64_t cpu_ns; // Less the paused time.
    uint64_t paused_ns, own_ns, unsampled_ns;
};

// Fills in the rest, given each `record`. False if there is no memory.
bool scale_records(struct scaled_record *records, size_t count);
struct weight scale_weight(const struct scale *scale, struct weight weight);
