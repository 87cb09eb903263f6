// run.h: which run a process belongs to, with what options, and where its profile goes.
#pragma once
#include <stdbool.h>
#include <stddef.h>

// Fills in that part of `process`, and leaves it in the environment for programs started from this one.
// Returns whether this is the run's first process.
bool run_join(void);
void run_after_fork(void);

// A program that is started with an environment of its own would begin a new run and replace the file. So it
// is told of this one, if it holds the runtime and would have set the variable anyway. Signal-safe.
size_t run_room_needed(const char *path, char *const *environment); // In pointers; at least 1.
char *const *run_add_to(char *const *environment, char **room, size_t size);
