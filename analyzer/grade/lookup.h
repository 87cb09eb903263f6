// lookup.h: from a name that someone typed to the one function that it stands for.
#pragma once
#include "analyzer/grade/submission.h"

// `typed` is a name as reports print it, a linker's symbol or a C++ signature, perhaps after "FILE:" or
// "FILE:LINE:". Returns the function's index; or PROFILE_NONE, and in *why a sentence for the caller to free.
uint32_t lookup_function(const struct submission *submission, const char *typed, char **why);

// Whether any sample or count mentions the function.
bool lookup_was_seen(const struct submission *submission, uint32_t function);
// Whether it was not seen, and would have been if it had run.
bool lookup_never_ran(const struct submission *submission, uint32_t function);
