// watch.h: the span of one look at a target: starts its command, and waits for whatever ends the look.
#pragma once
#include "analyzer/record/child.h"
#include "analyzer/watch/target.h"

struct watch {
    const struct target *target;
    struct supervisor supervisor; // Only with a command.
    sigset_t stops;               // The signals that ask hprof to finish.
    int signals;                  // A signalfd.
    ARRAY(int) deaths;            // A pidfd for each process named that is still running.
    pid_t child;                  // 0 once it has been waited for.
    int status;                   // The command's, as wait gives it; 0 if hprof ended the command.
    uint64_t resident_bytes;      // The peak of the command's largest process, once it has ended.
    bool is_over, was_interrupted;
    uint64_t start_ns, now_ns, checked_ns; // CLOCK_MONOTONIC. `now_ns` is when watch_wait last returned.
};

// Holds back signals, and raises the limit on open files. Open events after this.
MUST_CHECK bool watch_open(struct watch *watch, const struct target *target, struct error *err);
// Starts the clock and the command. May be called again once the watch is over.
MUST_CHECK bool watch_start(struct watch *watch, struct error *err);
// Returns at `until_ns`, when one of `fds` can be read, or within a tenth of a second; false once it is over.
bool watch_wait(struct watch *watch, const int *fds, size_t count, uint64_t until_ns);
// Ends the watch early. A command that is still running is ended, with its descendants.
void watch_stop(struct watch *watch);
void watch_close(struct watch *watch);
// Ends hprof as the command ended, unless that was with success.
void watch_end_alike(int status);
