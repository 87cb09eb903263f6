// sites.h: the frame that stands for each stack, when time is to be blamed on a function and a line.
#pragma once
#include "analyzer/profile/profile.h"

// For each node, the innermost frame at or above it that is the user's own work; 0 if it has none. The caller
// frees the result.
uint32_t *sites_of_nodes(const struct profile *profile);
