// instrument.c: `hprof instrument` runs a compiler so that the program counts what it executes.
#include "analyzer/cli/commands.h"
#include "analyzer/instrument/launcher.h"

static const struct option_spec own_options[] = {
    {0, "calls-only", .help = "count only calls, which costs least"}, {0}};

static bool instrument(const struct arguments *arguments, struct error *err)
{
    if (!arguments->operand_count)
        return error_usage(err,
                           "instrument needs a compiler, as in: hprof instrument gcc -O2 prog.c -o prog");
    enum instrument_mode mode = option_value(arguments, "calls-only") ? INSTRUMENT_CALLS : INSTRUMENT_BLOCKS;
    return launcher_run(arguments->operands, mode, err);
}

const struct command instrument_command = {
    .name = "instrument",
    .usage = "[--calls-only] COMPILER [ARGUMENT]...",
    .summary = "compile a program that counts its calls, lines and instructions",
    .details = "The compiler is gcc, g++, gfortran or clang, for x86-64. Run the program, then hprof.\n"
               "Exit status: the compiler's.",
    .example = "hprof instrument gcc -O2 prog.c -o prog\n"
               "make CC=\"hprof instrument gcc\"",
    .options = {own_options},
    .operands = VALUE_COMMAND,
    .run = instrument,
};
