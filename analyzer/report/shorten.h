// shorten.h: shortens names so that they can still be told apart. The caller frees each result.
#pragma once
#include "analyzer/view/view.h"

// The end of the name, if no other of `names` ends alike; otherwise the part in which they differ and as much
// of the end as fits. It is wider than `width` only if nothing less would tell them apart.
char *shorten_among(const char *name, const char *const *names, size_t count, int width);
// As words_distinct_name, shortened among the rows that the view shows.
char *shorten_row_name(const struct view *view, const struct view_row *row, int width);
