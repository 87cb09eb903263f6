// cut_short.h: finds the functions whose totals may be too low because of a tail call. One that is entered
// through a pointer and leaves by a jump is on no stack from then on, and nothing in the code restores it.
#pragma once
#include "analyzer/profile/builder.h"

// Sets `is_cut_short`, once all files are read.
void cut_short_mark(struct builder *builder);
