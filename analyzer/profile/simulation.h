// simulation.h: what a simulated run adds to a profile besides its metrics. A simulated run and a real one
// are taken for the same work, seen in two ways: they share a run, and only one of them gives the calls.
#pragma once
#include "analyzer/profile/builder.h"

// Says on which machine the figures that follow were simulated.
void simulation_enter(struct builder *builder, struct profile_simulation simulation);
// Reads the machine and the calls of the process being read.
void simulation_add_process(struct builder *builder);
// As builder_count.
void simulation_count(struct builder *builder, struct frame caller, uint32_t callee, uint64_t calls);
void simulation_finish(struct builder *builder);
