// labels.h: what the tables of `hprof diff` and `hprof scale` share. Private to this folder.
#pragma once
#include "analyzer/report/words.h"

enum { LABEL_WIDTH = 30 }; // The most that a name takes, unless all is to be shown.

// The name, with the place if another row has the same name. The caller frees it.
char *label_of(const struct profile_function *function, bool has_namesake);
int label_width(const struct profile_function *function, bool has_namesake, bool all);
// Padded or shortened to `width` columns.
void label_put(const struct profile_function *function, bool has_namesake, int width, FILE *out);

// A mean count: "240,000", "2.5", or "3.1e+21".
struct word label_count(double count);
// A time that may be far in the future: "146 ms", "3.2 hours", "4e+12 years".
struct word label_time(double ns);
