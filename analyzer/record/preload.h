// preload.h: gets the runtime into programs that were not linked with it.
#pragma once
#include "base/error.h"
#include "base/run_options.h"

// Changes this process's environment, for its children to inherit.
MUST_CHECK bool preload_library(const char *name, struct error *err); // As installation_find takes it.
MUST_CHECK bool preload_runtime(struct error *err); // Does nothing if they are to be simulated.
// The same: programs started from now on belong to that run.
MUST_CHECK bool preload_join_run(const struct run_identity *identity, struct error *err);
// The file that execvp would run, or NULL. The caller frees it.
char *preload_find_program(const char *name);
// Why the runtime will not get into that program, with a remedy; NULL if nothing is known to prevent it.
const char *preload_obstacle(const char *program);
// Whether it is that the program is static or has another loader than glibc's. Accepts NULL.
bool preload_is_loader_obstacle(const char *obstacle);
// Fails if the program can be sampled neither from inside nor from outside.
MUST_CHECK bool preload_check_program(const char *name, struct error *err);
