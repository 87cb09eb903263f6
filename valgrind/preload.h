// preload.h: what the analyzer must know of the library that it loads into simulated programs.
#pragma once

#define PRELOAD_SIMULATION_LIBRARY "lib/hprof/libhprof-simulate.so"
#define PRELOAD_FLUSH_FUNCTION "hprof_flush_cache"

enum {
    // The stack starts at a multiple of this, so it has the same sets in any cache whose ways are no larger.
    PRELOAD_STACK_ALIGNMENT = 1 << 20,
    // It moves at least this far, past the lines that the dynamic loader has brought into the caches. So much
    // is also read, to flush the first cache.
    PRELOAD_LEAST_GAP = 64 << 10,
};
