#include "analyzer/cli/gprof.h"

#include <string.h>

bool gprof_layout_wanted(int argc, char **argv)
{
    return argc > 1 && strcmp(argv[1], "--format=gprof") == 0;
}

bool gprof_command(int argc, char **argv, struct error *err)
{
    (void)argc;
    return error_usage(err, "%s: this build has no gprof layout", argv[0]);
}
