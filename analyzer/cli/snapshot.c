// snapshot.c: `hprof snapshot` takes the profile of a program that goes on running.
#include "analyzer/record/snapshot.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/summary.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <limits.h>

static const struct option_spec own_options[] = {
    {'o', "output", "FILE", "write the profile to FILE instead of gmon.snapshot", .kind = VALUE_FILE},
    {0, "reset", .help = "then make the program forget what it has measured"},
    {0, "stop", .help = "pause its profiling first"},
    {0, "start", .help = "resume its profiling; writes a profile only with -o"},
    {0, "interrupt", .help = "signal a program that has no watcher; this can cut one wait short"},
    {0}};

static bool snapshot(const struct arguments *arguments, struct error *err)
{
    char *end = NULL;
    long pid = arguments->operand_count == 1 ? strtol(arguments->operands[0], &end, 10) : 0;
    if (pid <= 0 || pid > INT_MAX || *end)
        return error_usage(err, "snapshot needs one process id, as in: hprof snapshot 4711");
    struct snapshot_request request = {.pid = (pid_t)pid,
                                       .path = option_value(arguments, "output"),
                                       .stop = option_value(arguments, "stop"),
                                       .reset = option_value(arguments, "reset"),
                                       .start = option_value(arguments, "start"),
                                       .may_interrupt = option_value(arguments, "interrupt")};
    if (request.start && request.stop)
        return error_usage(err, "--start and --stop are opposites; give one of them");
    if (!request.path && !request.start)
        request.path = "gmon.snapshot";
    if (!snapshot_take(&request, err))
        return false;
    if (!request.path || file_kind_of(request.path) == FILE_SPECIAL)
        return true;
    if (!summary_print(&request.path, 1, stderr, err))
        return false;
    AUTO_FREE char *file = text_shell_word(request.path);
    text_warn("wrote %s; for the full report: hprof %s", file, file);
    return true;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .usage = "[OPTION]... PID",
    .summary = "take the profile so far of a program that goes on running",
    .details = "The process and its descendants are asked. PID may be that of hprof run.",
    .example = "hprof run ./server &\nhprof snapshot --reset -o warm-up.out $!",
    .options = {own_options},
    .operands = VALUE_PROCESS,
    .run = snapshot,
};
