// Pulls the runtime out of its archive. Unlike the runtime itself, this can be linked twice, as it is when
// `hprof env` and pkg-config are used together.
#include "runtime/core/mark.h"

__attribute__((used)) static const void *const wanted = &__hprof_runtime;
