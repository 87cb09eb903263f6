// simulated.h: runs a program under Valgrind in place of the runtime. The file that results is where the
// runtime's would be, so all else in this folder treats the two alike.
#pragma once
#include "analyzer/record/child.h"
#include "analyzer/simulate/request.h"
#include "base/run_options.h"

// As child_run, for the simulation that simulation_is_wanted gives.
MUST_CHECK bool simulated_run(const struct supervisor *supervisor, char **command, uint64_t timeout_ms,
                              const struct run_identity *identity, struct child_end *out, struct error *err);
