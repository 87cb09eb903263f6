// spans.h: the live blocks, by address. Signal-safe, but a thread must not enter it twice at once.
//
// Each 64 KB span of addresses has a lock and a hash table of 8 bytes an entry. Neighbours in the heap are
// thus neighbours here, and threads, which an allocator keeps apart, seldom meet.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block {
    uint64_t size;
    uint32_t row; // 0 for no block.
};

// `taker` is as in spin.h. False if there is no memory. *stale is the block that had this address, whose
// free was not seen.
bool spans_add(uintptr_t address, struct block block, uint32_t taker, struct block *stale);
struct block spans_remove(uintptr_t address, uint32_t taker);
// Starts without any. The parent's tables stay mapped, unwritten and so shared.
void spans_after_fork(void);
