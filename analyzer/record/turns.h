// turns.h: records two commands by turns, so that a change in the machine's speed falls on both alike.
#pragma once
#include "analyzer/record/child.h"
#include "analyzer/record/outside.h"
#include "gmon/file.h"

enum { TURNS_SIDES = 2 };

struct turns_request {
    char **commands;     // The tail of main's argv: two command lines, as for a shell.
    size_t pairs;        // Exactly this many runs of each; 0 to go on until `is_settled` or `seconds`.
    double seconds;      // Start no pair that would end later than this; 0 for no limit.
    uint64_t timeout_ms; // For each run; 0 for none.
    struct outside_sampler outside;
    // Whether the runs so far are enough. If it fails, so does the recording.
    bool (*is_settled)(const void *context, struct gmon_file *files[TURNS_SIDES], bool *answer,
                       struct error *err);
    const void *context;
};

// Discards the commands' standard output. On success both files are the caller's, and have equally many runs.
MUST_CHECK bool turns_record(const struct turns_request *request, struct gmon_file *files[TURNS_SIDES],
                             struct error *err);
