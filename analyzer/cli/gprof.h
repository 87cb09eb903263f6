// gprof.h: hprof with gprof's command line and layout. In both calls argv[0] is not an argument.
#pragma once
#include "analyzer/cli/options.h"

// Whether the line has --format=gprof, or else one of gprof's own flags and no --format. Looks inside @FILE.
bool gprof_layout_wanted(int argc, char **argv);
MUST_CHECK bool gprof_command(int argc, char **argv, struct error *err);
// For completion: adds the long options that only this layout has.
void gprof_add_options(option_list *specs);
