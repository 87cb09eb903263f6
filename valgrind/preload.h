// preload.h: what the analyzer must know of the library that it loads into simulated programs.
#pragma once

#define PRELOAD_SIMULATION_LIBRARY "lib/hprof/libhprof-simulate.so"

// The stack starts at a multiple of this, so it has the same sets in any cache whose ways are no larger.
enum { PRELOAD_STACK_ALIGNMENT = 1 << 20 };
