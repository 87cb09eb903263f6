// routines.h: names a thread by the user's function that it runs. std::thread and its like start every thread
// in one function of their library.
#pragma once
#include "analyzer/profile/builder.h"

// A function for each thread of the process being read, or PROFILE_NONE. The caller frees the result.
uint32_t *routines_of_process(struct builder *builder);
