// run.c: `hprof run` turns its options into variables, records a program and prints a summary.
#include "analyzer/attach/attach.h"
#include "analyzer/cli/attach.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/repetition.h"
#include "analyzer/cli/summary.h"
#include "analyzer/record/child.h"
#include "analyzer/record/recording.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

static const struct option_spec own_options[] = {
    {0, "raw", .help = "only record: no summary, no symbol look-up, no compression"},
    {'g', "call-graph", .help = "accepted, as in perf; stacks are always recorded"},
    {0}};

// As the user would type it here.
static char *typed_path(const char *path)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    size_t length = folder ? strlen(folder) : 0;
    bool is_inside = length && strncmp(path, folder, length) == 0 && path[length] == '/';
    if (!is_inside)
        return text_shell_word(path);
    const char *name = path + length + 1;
    AUTO_FREE char *relative = concat(*name == '-' || *name == '@' ? "./" : "", name, NULL);
    return text_shell_word(relative);
}

static void print_last_line(const char *const *paths, size_t count)
{
    if (count == 1 && run_rank(environ) < 0) {
        AUTO_FREE char *file = typed_path(paths[0]);
        text_warn("wrote %s; for the full report: hprof %s", file, file);
        const char *format = format_promised_by(paths[0]);
        if (format)
            text_warn("despite its name, that file is a profile; for %s, add to that command: --format=%s",
                      format, format);
        return;
    }
    const char *dot = strrchr(lbasename(paths[0]), '.');
    AUTO_FREE char *stem = xstrndup(paths[0], dot ? (size_t)(dot - paths[0]) : strlen(paths[0]));
    AUTO_FREE char *files = typed_path(stem);
    text_warn("each rank writes a file; for the full report: hprof %s.*", files);
}

static void summarize(const char *const *paths, size_t count)
{
    // Under `mpirun hprof run`, one summary is enough.
    if (run_rank(environ) > 0)
        return;
    // In one piece, so that other processes' output does not cut into it.
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    struct error err;
    if (!summary_print(paths, count, stderr, &err))
        text_warn("%s", err.text);
    print_last_line(paths, count);
}

// Returns only after a failure of its own. Otherwise the process ends as the program ended.
static bool run(const struct arguments *arguments, struct error *err)
{
    struct run_settings settings;
    if (!run_getenv(environ, "HPROF_CHECKPOINT"))
        setenv("HPROF_CHECKPOINT", "1", 1);
    if (!options_export_run(arguments, &settings, err))
        return false;
    if (attach_is_wanted(arguments))
        return attach_record(arguments, &settings, option_value(arguments, "raw") ? NULL : summarize, err);
    struct recording_request request = {.command = arguments->operands,
                                        .output = settings.output,
                                        .outside = {attach_sample_launched, &settings},
                                        .raw = option_value(arguments, "raw"),
                                        .summarize = summarize};
    // First, since an option without its value takes the program's name instead.
    if (!repetition_read(arguments, &request.repetition, err) ||
        !repetition_read_timeout(arguments, &request.timeout_ms, err))
        return false;
    if (!arguments->operand_count)
        return error_usage(err, "run needs a program, as in: hprof run ./prog");
    return recording_run(&request, err);
}

const struct command run_command = {
    .name = "run",
    .alias = "record",
    .usage = "[OPTION]... [--] PROGRAM [ARGUMENT]...\n[OPTION]... -p PID [-d SECONDS]",
    .summary = "profile a program into gmon.out, and print a summary",
    .details = "Any program is sampled; calls are counted if it was built with -pg.\n"
               "Exit status: the program's; 124 after --timeout; 125 to 127 if hprof cannot run it.",
    .example = "hprof run ./prog input.txt",
    .options = {repetition_options, timeout_options, own_options, target_options, attach_options},
    .takes_run_options = true,
    .operands = VALUE_COMMAND,
    .least_failure_status = STATUS_RUN_FAILED,
    .run = run,
};
