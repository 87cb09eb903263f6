// The note by which other copies of the runtime, and `hprof run`, know that an object holds one. The build
// renames its section to .hprof.
#include "runtime/core/mark.h"

__attribute__((section(".note.hprof"), aligned(4)))
const struct runtime_mark __hprof_runtime = {{sizeof "hprof", 0, 1}, "hprof"};
