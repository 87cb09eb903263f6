// heap.h: the source of --heap. It stands between the program and its allocator, and sums each block into
// store/heap.h. The functions here are rows of control/sources.c, and run as sources.h says.
//
//     allocator   finds the allocator's functions, and wraps them
//     ledger      a thread's rows; charges an allocation and a free
//     callers     the stack of an allocation, mostly from the previous one
//     stacks      folds recursion, and adds stacks to the store
//     spans       the size and the row of each live block
//     peak        notices a new peak
//
// The wrappers run in ordinary threads, on the program's stack and with its signals open, and call no libc.
// Locks are taken in this order: the store's, the peak's, a span's, that of the spans' memory.
#pragma once

void heap_start(void);
void heap_after_fork(void); // The child's heap is what the child allocates.
void heap_reset(void);
void heap_stop(void);
void heap_after_dlclose(void);
