// script.h: single samples, in the layout of `perf script`.
#pragma once
#include "analyzer/view/view.h"

// How, where and when the profile was made, as lines that start with #.
void script_header(const struct profile *profile, FILE *out);
// The profile's moments; only those of `wanted`, unless that is NULL.
void script_samples(const struct profile *profile, const struct metric *wanted, bool with_stacks, FILE *out);
