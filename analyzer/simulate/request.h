// request.h: which machine to simulate, and with which of Valgrind's tools. Like the other options of a
// recording, it reaches the code that starts programs through the environment.
#pragma once
#include "analyzer/grind/machine.h"

enum simulator { SIMULATOR_CALLGRIND, SIMULATOR_CACHEGRIND };

enum { CALLERS_BY_SIZE = -1, MOST_CALLERS = 100 };

struct simulation_request {
    enum simulator simulator;
    int callers; // For Callgrind's --separate-callers.
    struct cache caches[CACHE_LEVELS];
};

// The same on every machine, unlike Valgrind's own, which are the host's caches.
extern const struct simulation_request simulation_defaults;

#define SIMULATION_INSTALL_HINT \
    "install the package valgrind (apt, dnf or pacman; without root, conda-forge has it)"

const char *simulator_tool(enum simulator simulator); // "callgrind" or "cachegrind"
bool simulator_parse(const char *tool, enum simulator *out);

// NULL says that programs are to run for real.
void simulation_export(const struct simulation_request *request);
// False if they are. `out` may be NULL.
bool simulation_is_wanted(struct simulation_request *out);
