// commands.h: the commands, under the questions by which hprof --help groups them. To add one, define
// NAME_command in a file of its own and give it a line here.
#pragma once
#include "analyzer/cli/options.h"

// clang-format off
#define EACH_COMMAND(COMMAND, QUESTION) \
    QUESTION("Where is the time?") \
    COMMAND(run) \
    COMMAND(report) \
    COMMAND(annotate) \
    COMMAND(top) \
    COMMAND(snapshot) \
    COMMAND(script) \
    QUESTION("Why? (See also run --heap, run --simulate, run --wall and scale --threads.)") \
    COMMAND(stat) \
    COMMAND(list) \
    COMMAND(instrument) \
    COMMAND(scale) \
    QUESTION("Did my change help?") \
    COMMAND(diff) \
    QUESTION("How do I grade it?") \
    COMMAND(check) \
    COMMAND(table) \
    QUESTION("Can I trust it?") \
    COMMAND(doctor) \
    QUESTION("How do I set up my shell?") \
    COMMAND(env) \
    COMMAND(completions)
// clang-format on

#define SKIP_QUESTION(text)
#define DECLARE_COMMAND(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE_COMMAND, SKIP_QUESTION)

extern const struct command *const commands[]; // Ends with NULL.
