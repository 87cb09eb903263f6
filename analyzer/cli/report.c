#include "analyzer/cli/commands.h"

void report_print_options(FILE *out)
{
    fputs("  -h, --help     print this help\n", out);
}

bool report_command(int argc, char **argv, struct error *err)
{
    (void)argc;
    return error_usage(err, "%s: this build has no reports", argv[0]);
}
