// heap.h: the heap's part of a segment. Signal-safe; needs the store's lock.
#pragma once
#include "runtime/save/scale.h"
#include "runtime/store/store.h"

// Fills `rows` with struct gmon_count. `first_event` is the row of SOURCE_HEAP among the events.
void heap_counts(struct buffer *rows, const struct store *store, const struct scaled_record *records,
                 size_t count, uint32_t first_event);
// Fills the chunk of the heap's history, and returns whether there is one.
bool heap_put_history(struct buffer *chunk, const struct store *store, uint64_t elapsed_ns);
