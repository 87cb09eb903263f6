// heap.h: what the store keeps of the heap: sums for each stack and thread, and their history. Signal-safe.
//
// A row is written by one thread, without a lock. A thread that frees another's block takes it off a row of
// its own, so only the sum of a stack's rows means anything.
//
// A new peak only starts a new epoch. A row that changes for the first time in an epoch first notes what it
// held, which is what it held at the peak.
#pragma once
#include "base/buffer.h"
#include "runtime/core/frame.h"
#include "runtime/core/table.h"

#include <stdatomic.h>

enum { CACHE_LINE = 64, HEAP_CHUNK_ROWS = 128, HEAP_CHUNK_LIMIT = 1 << 16 };

struct heap_counts {
    uint64_t allocations, bytes, temporaries;
};

struct heap_row {
    _Alignas(CACHE_LINE) struct heap_counts counts;
    int64_t live_bytes, peak_bytes;
    uint64_t epoch;     // Of the last change.
    uint32_t node;      // 0 if the stack is unknown.
    uint32_t allocator; // The chunk whose thread allocated the blocks.
    bool is_systems;    // The system keeps these blocks for itself, so they are no leaks.
};

// Row number N is row N % HEAP_CHUNK_ROWS of chunk N / HEAP_CHUNK_ROWS.
struct heap_chunk {
    const void *writer;
    int tid; // 0 if several threads have had it in turn.
    frame_t start_routine;
    uint32_t older; // The writer's previous chunk, or 0.
    _Atomic uint32_t row_count;
    struct heap_row rows[HEAP_CHUNK_ROWS];
    struct heap_counts forgotten[HEAP_CHUNK_ROWS]; // Their values at the last reset.
};

// What one stack held just before a time. The rows of a time begin with node 0, which has the rest.
struct heap_level {
    uint64_t time_ns; // Since the process's start.
    uint64_t bytes;
    uint32_t node;
};

struct stored_heap {
    _Alignas(CACHE_LINE) _Atomic uint64_t epoch;
    _Atomic uint64_t peak_ns;      // About when the epoch began, by the monotonic clock.
    _Atomic uint64_t level_due_ns; // By the same.

    // Guarded by the store's lock.
    struct heap_chunk **chunks; // Numbered from 1.
    _Atomic uint32_t last_chunk;
    struct buffer history; // Of struct heap_level, by rising time.
    unsigned thinnings;
};

struct heap_share {
    uint64_t node_plus_1; // The key.
    int64_t bytes;
};

static inline int64_t heap_row_at_peak(const struct stored_heap *heap, const struct heap_row *row)
{
    return row->epoch == heap->epoch ? row->peak_bytes : row->live_bytes;
}

struct store;

// These need the store's lock. The caller clears this table of struct heap_share, in which the stacks that
// hold little are joined as node 0.
struct table heap_shares(const struct stored_heap *heap, bool at_peak);
// Adds the present levels to the history, and says when the next are due.
void heap_add_levels(struct store *store, uint64_t now_ns);
// Forgets the counts, the peak and the history. Live blocks stay.
void heap_forget(struct stored_heap *heap, uint64_t now_ns);
