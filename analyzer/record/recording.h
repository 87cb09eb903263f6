// recording.h: one run of a program, or a series of them, under the runtime, from the choice of a file to
// hprof's own end.
#pragma once
#include "analyzer/record/outside.h"
#include "analyzer/record/repeat.h"
#include "base/error.h"
#include "base/run_options.h"

#include <stddef.h>

struct recording_request {
    char **command;      // The tail of main's argv.
    const char *output;  // NULL for the default.
    bool raw;            // Look up no symbols, deflate nothing and do not call `summarize`.
    uint64_t timeout_ms; // For each run; 0 for none.
    struct outside_sampler outside;
    struct repetition repetition;
    // Gets the absolute paths of the finished files: those of the ranks, if the program launched any.
    void (*summarize)(const char *const *paths, size_t count);
};

// The options are already in the environment. Returns only if the program could not be started.
MUST_CHECK bool recording_run(const struct recording_request *request, struct error *err);
