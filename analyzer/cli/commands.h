// commands.h: what main dispatches to. In each, argv[0] is not an argument, so getopt_long starts as usual.
// A command returns its error; main prints it, flushes standard output and chooses the exit status.
#pragma once
#include "base/error.h"

#include <stdio.h>

MUST_CHECK bool report_command(int argc, char **argv, struct error *err);
// The lines of --help that list the report's options.
void report_print_options(FILE *out);

MUST_CHECK bool env_command(int argc, char **argv, struct error *err);
// Returns only after --help or a failure of its own. Otherwise the process ends as the program ended.
MUST_CHECK bool run_command(int argc, char **argv, struct error *err);
