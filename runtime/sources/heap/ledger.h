// ledger.h: charges allocations and frees to the calling thread's rows. Signal-safe: a call that interrupts
// another is not recorded, and the profile says so. Keeps errno.
#pragma once
#include "runtime/sources/heap/spans.h"
#include "runtime/unwind/walk.h"

// Says which modules' own blocks are treated apart. Any may be 0.
void ledger_start(uint32_t loader, uint32_t cxx_library, uint32_t quadmath);
void ledger_after_fork(void);

// An allocator may call itself, as when calloc uses malloc. This is read before the call, so that such a
// block is counted once.
uint64_t ledger_serial(void);
// `here` is in a function that has not returned.
void ledger_allocated(const void *address, size_t size, uint64_t serial, const struct walk_point *here);
// Call before the block is given back, since another thread may get its address at once.
void ledger_freeing(const void *address);

// Around realloc: the block is withdrawn before, and afterwards is settled as gone or as still there.
struct block ledger_withdraw(const void *address);
void ledger_settle(const void *address, struct block block, bool is_gone);
// With signals blocked, at the end: takes a block off the books, though it is never freed.
void ledger_excuse(const void *address);
