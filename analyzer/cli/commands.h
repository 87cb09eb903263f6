// commands.h: the commands, in the order of hprof --help. To add one, define NAME_command in a file of its
// own and give it a line here.
#pragma once
#include "analyzer/cli/options.h"

// clang-format off
#define EACH_COMMAND(X) \
    X(report) \
    X(run) \
    X(instrument) \
    X(annotate) \
    X(stat) \
    X(top) \
    X(list) \
    X(script) \
    X(snapshot) \
    X(diff) \
    X(scale) \
    X(check) \
    X(table) \
    X(doctor) \
    X(env) \
    X(completions)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE_COMMAND)

extern const struct command *const commands[]; // Ends with NULL.
