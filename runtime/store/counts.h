// counts.h: the parts of a record that only events, waiting time and the timeline use. Signal-safe; needs the
// store's lock.
#pragma once
#include "runtime/store/record.h"

// Adds a sample of any source but the clock. Node 0 is no stack. False if there is no memory.
bool counts_add(struct record *record, uint32_t node, const struct sample *sample);
// Does nothing without a timeline. A wait that `goes_on` lengthens the record's last entry, if that is its
// own.
void counts_add_moment(struct record *record, uint32_t node, const struct sample *sample, bool goes_on);
