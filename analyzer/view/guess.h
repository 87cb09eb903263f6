// guess.h: stacks for a profile that has only call counts. Private to this folder.
#pragma once
#include "analyzer/profile/profile.h"

// Nodes laid out as the profile's, for the caller to free. Each line keeps its own time.
struct profile_node *guess_stacks(const struct profile *profile, size_t *count);
