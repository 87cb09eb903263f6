// simulation.h: the options that choose a simulated machine. Every command that takes run's options has them.
#pragma once
#include "analyzer/cli/options.h"

extern const struct option_spec simulation_options[];

// Checks them, and leaves the request where the code that starts programs finds it.
MUST_CHECK bool simulation_options_export(const struct arguments *arguments, struct error *err);
// If a simulation is wanted, fails for the first option given that is among `names`, which ends with NULL, or
// that is meant for the runtime.
MUST_CHECK bool simulation_options_refuse(const struct arguments *arguments, const char *const *names,
                                          struct error *err);
