// child.h: runs one child process at a time, standing in for it: a signal sent to hprof reaches the child
// exactly once, and hprof can end as the child ended.
#pragma once
#include "base/error.h"

#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

// As for env(1) and timeout(1).
enum { STATUS_TIMED_OUT = 124, STATUS_RUN_FAILED = 125, STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127 };

struct supervisor {
    sigset_t awaited, inherited_mask;
    struct sigaction inherited_sigchld;
    struct rlimit inherited_files;
    pid_t witness; // See child.c.
    int witness_socket;
    int input, output, errors;             // The standard streams that programs get; at first hprof's own.
    const struct outside_sampler *outside; // For static programs; at first NULL.
    int gate;                              // Where the next child waits to be sampled from outside, or -1.
};

struct child_end {
    pid_t pid;
    int status;       // For the macros of <sys/wait.h>.
    int interruption; // A signal that asked hprof itself to stop meanwhile, or 0.
    bool timed_out;
    uint64_t elapsed_ns;
    struct rusage usage; // With that of the descendants that it waited for.
};

// From here on, signals wait for child_wait. `command` is the tail of main's argv.
MUST_CHECK bool supervisor_start(struct supervisor *supervisor, char **command, struct error *err);
void supervisor_stop(struct supervisor *supervisor);

// As fork. The child has the signal state that hprof inherited, and is killed if hprof is.
pid_t child_fork(const struct supervisor *supervisor);
// Searches PATH as a shell does. The error's status is one of the three above.
MUST_CHECK bool child_execute(const struct supervisor *supervisor, char **command, pid_t *pid,
                              struct error *err);
// Fails as child_execute does when exec gives this error number.
MUST_CHECK bool child_cannot_execute(const char *name, int failure, struct error *err);
// Returns a status for the macros of <sys/wait.h>.
int child_wait(const struct supervisor *supervisor, pid_t pid);
// For a caller that does its own waiting: passes on the signals that have come. `end` names the child.
bool child_has_ended(const struct supervisor *supervisor, struct child_end *end);
// Executes and waits. After `timeout_ms`, unless that is 0, ends the child and its descendants. If hprof has
// already been asked to stop, runs nothing and reports an end by that signal.
MUST_CHECK bool child_run(const struct supervisor *supervisor, char **command, uint64_t timeout_ms,
                          struct child_end *out, struct error *err);
_Noreturn void child_end_alike(int wait_status);
