// sweep.h: records a program at several input sizes, or counts of threads. They take turns, so that a change
// in the machine's speed does not look like growth.
#pragma once
#include "analyzer/record/outside.h"
#include "analyzer/util/memory.h"
#include "base/error.h"
#include "gmon/file.h"

#define SWEEP_MARK "{n}"
#define SWEEP_THREADS_MARK "{p}"

typedef ARRAY(double) sweep_times;

struct sweep_request {
    char **command;      // The tail of main's argv. Each SWEEP_MARK in it stands for the size.
    const double *sizes; // Whole and rising.
    size_t size_count;   // At least 2.
    size_t repeats;      // Of each size; 0 to choose by how long they take.
    uint64_t timeout_ms; // For each run; 0 for none.
    struct outside_sampler outside;
    // NULL, or a rising count for each size, which the sizes then need not be. It stands in for each
    // SWEEP_THREADS_MARK, and is put in OMP_NUM_THREADS.
    const double *threads;
    sweep_times *times; // NULL, or a list for each size, which gains each run's elapsed nanoseconds.
};

bool sweep_has_mark(char **command, const char *mark);
// With no threads, their mark stays. The caller frees the result.
char *sweep_fill_marks(const char *text, double size, double threads);

typedef ARRAY(char *) sweep_warnings;

// Discards the program's standard output. A size that crashes or times out is left out, with all larger ones,
// and the user is told. On success the first *count entries of `files`, at least two, are the caller's.
// What the user was told is also added to `warnings`, which the caller frees in any case.
MUST_CHECK bool sweep_record(const struct sweep_request *request, struct gmon_file **files, size_t *count,
                             sweep_warnings *warnings, struct error *err);
