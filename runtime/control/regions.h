// regions.h: entering and leaving the regions that a program names through hprof.h. From the program's own
// code; lock-free.
#pragma once
#include "runtime/store/regions.h"

void regions_begin(struct regions *regions, const char *name, size_t size);
// False if none is open.
bool regions_end(struct regions *regions);
