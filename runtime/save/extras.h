// extras.h: the rows of the tables for events, waiting time, locks, the timeline, blocks, regions and notes.
// Signal-safe; needs the store's lock. Each function fills `chunk` with one table, or returns false if that
// would be empty.
#pragma once
#include "runtime/save/scale.h"
#include "runtime/store/store.h"

bool extras_events(struct buffer *chunk, const struct store *store);
bool extras_counts(struct buffer *chunk, const struct store *store, const struct scaled_record *records,
                   size_t count);
bool extras_timeline(struct buffer *chunk, const struct store *store, const struct scaled_record *records,
                     size_t count);
bool extras_blocks(struct buffer *chunk, const struct scaled_record *records, size_t count);
bool extras_locks(struct buffer *chunk, const struct scaled_record *records, size_t count);
bool extras_regions(struct buffer *chunk, const struct store *store);
bool extras_notes(struct buffer *chunk, const struct store *store);
