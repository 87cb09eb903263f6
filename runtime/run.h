// run.h: which run a process belongs to, with what options, and where its profile goes.
#pragma once
#include <stdbool.h>

// Fills in that part of `process`, and leaves it in the environment for programs started from this one.
// Returns whether this is the run's first process.
bool run_join(void);
void run_after_fork(void);
