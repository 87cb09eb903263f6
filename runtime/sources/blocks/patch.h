// patch.h: changes all the increments of a module, for a process with several threads. Signal-safe.
#pragma once
#include "runtime/store/blocks.h"

// The module's counters become those from `first` on in each thread's set; or, with BLOCKS_NOT_IN_SETS, they
// stay where they are and are added to atomically. False, with nothing changed, if the system does not allow
// it.
bool patch_increments(const struct block_module *table, const struct place *place, size_t first);
