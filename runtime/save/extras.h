// extras.h: the rows of the tables for events, waiting time, the timeline and notes. Signal-safe; needs the
// store's lock. Each function fills `chunk` with one table, or returns false if that would be empty.
#pragma once
#include "base/buffer.h"
#include "runtime/save/scale.h"

bool extras_events(struct buffer *chunk);
bool extras_counts(struct buffer *chunk, const struct scaled_record *records, size_t count);
bool extras_timeline(struct buffer *chunk, const struct scaled_record *records, size_t count);
bool extras_notes(struct buffer *chunk);
