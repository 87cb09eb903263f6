// attach.h: the part of `hprof run` that watches running processes instead of starting one.
#pragma once
#include "analyzer/attach/attach.h"
#include "analyzer/cli/target.h"

extern const struct option_spec attach_options[];

// Whether any option was given that only attaching has.
bool attach_is_wanted(const struct arguments *arguments);
// `summarize` gets the path of the finished file, and may be NULL.
MUST_CHECK bool attach_record(const struct arguments *arguments, const struct run_settings *settings,
                              void (*summarize)(const char *const *paths, size_t count), struct error *err);
