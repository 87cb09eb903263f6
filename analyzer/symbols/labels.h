// labels.h: tells apart functions that have the same short name.
#pragma once
#include <stddef.h>

// Takes the signatures of namesakes, as name_signature gives them. Each label is the short name with just
// those template arguments, parameters and qualifiers in which the signatures differ: "walk<std::list<>>",
// "draw(..., double)", "at const". Equal signatures get equal labels. The caller frees each label.
void labels_tell_apart(const char *const *signatures, size_t count, char **labels);
