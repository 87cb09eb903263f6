// accounts.h: what the kernel counts for every task in any case, from getrusage and /proc. It gives user and
// system time, and stands in for the events that perf_event refuses.
#pragma once
#include "analyzer/stat/result.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/watch/watch.h"

struct account {
    int pid, id;
    char *name;
    struct usage first, last;
};

struct accounts {
    const struct watch *watch;
    bool wants_threads;
    struct usage children;   // Of hprof, before the run.
    uint64_t resident_bytes; // The highest peak seen in /proc.
    ARRAY(struct account) processes, threads;
    struct pair_map thread_of_tid;
};

// Whether the event is among those counted, and then its part of `usage`.
bool accounts_value(const struct event *event, const struct usage *usage, double *value);

// Call before the command starts.
void accounts_open(struct accounts *accounts, const struct watch *watch, bool wants_threads);
// /proc forgets a task when it ends, so call this several times a second.
void accounts_tend(struct accounts *accounts);
// Sets the tally's times, and the readings of the events that perf_event does not count.
void accounts_read(const struct accounts *accounts, const struct stat_result *result, struct tally *tally);
// The same for the result's threads. With `adds_rows`, the rows are those of the threads seen here.
void accounts_read_threads(const struct accounts *accounts, bool adds_rows, struct stat_result *result);
void accounts_close(struct accounts *accounts);
