// unseen.h: the user's functions that no sample and no count mentions.
#pragma once
#include "analyzer/profile/builder.h"

// After the last file, and after the profile's `inlined` is filled.
void unseen_add_functions(struct builder *builder);
