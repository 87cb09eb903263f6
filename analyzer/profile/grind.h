// grind.h: reads the files of Valgrind's Cachegrind and Callgrind into a profile, by the names in them.
#pragma once
#include "analyzer/profile/reader.h"

extern const struct reader grind_reader;

// What those files share from one to the next. Accepts NULL.
struct grind_names;
void grind_names_free(struct grind_names *names);
