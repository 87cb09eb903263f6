// replay.h: gives each of several runs the same standard input.
#pragma once
#include "base/error.h"

#include <sys/types.h>

struct replay {
    off_t start;    // Where a file stood at first, or -1 for a pipe, a socket or a terminal.
    int spool;      // What has been read from one of those so far; else -1.
    bool at_end;    // The spool holds all of it.
    pid_t feeder;   // During a run: the process that fills the program's pipe,
    int stop, pipe; // what ends it when closed, and the program's end of the pipe.
};

// A spool, if one is needed, is an unnamed file in `folder`.
MUST_CHECK bool replay_open(struct replay *replay, const char *folder, struct error *err);
void replay_close(struct replay *replay);
// Sets *input to the descriptor that the next run should read. SIGPIPE and SIGXFSZ must be blocked.
MUST_CHECK bool replay_begin_run(struct replay *replay, int *input, struct error *err);
// Fails if some input could not be kept for the next run.
MUST_CHECK bool replay_end_run(struct replay *replay, struct error *err);
