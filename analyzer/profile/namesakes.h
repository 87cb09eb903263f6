// namesakes.h: gives functions the labels by which reports tell them apart.
#pragma once
#include "analyzer/profile/builder.h"

// Notes the functions that were folded into this one, whose code the symbol is.
void namesakes_add_folded(struct builder *builder, uint32_t function, const struct symbol *symbol);
void namesakes_warn_of_folded(struct builder *builder);
// Sets every function's label. With two profiles, a function has the same label in both, and differs from its
// namesakes in either.
void namesakes_label(struct profile *const *profiles, size_t count);
