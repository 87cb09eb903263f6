// target.h: the options that name running processes, threads and CPUs, and those that name events.
#pragma once
#include "analyzer/cli/options.h"
#include "analyzer/watch/target.h"
#include "base/event.h"

// -p, -t, -a and -C. A command that has them also has an option "duration".
extern const struct option_spec target_options[];

// Whether any of the four was given.
bool target_is_named(const struct arguments *arguments);
// Takes the operands as the command. Call target_free whatever the result.
MUST_CHECK bool target_read(const struct arguments *arguments, struct target *out, struct error *err);
// Adds the events of "a,b,c" to the *count that `events` holds.
MUST_CHECK bool target_read_events(const char *list, struct event *events, size_t limit, size_t *count,
                                   struct error *err);
