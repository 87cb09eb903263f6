// scale.c: hprof scale --sizes LIST -- PROGRAM {n}
#include "analyzer/attach/attach.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/repetition.h"
#include "analyzer/cli/speedup.h"
#include "analyzer/record/sweep.h"
#include "analyzer/report/comparison.h"
#include "analyzer/report/html/html.h"

#include <math.h>

enum { MOST_SIZES = 64 };
#define LARGEST_SIZE 1e15

static const struct option_spec own_options[] = {
    {0, "sizes", "LIST", .help = "the values of {n}, with commas between"},
    {0, "threads", "LIST", .help = "the values of {p} and OMP_NUM_THREADS: measure the speed-up"},
    {0, "profiles", "PATTERN", .help = "with --threads, read these files instead, as in 'run{p}.out'",
     .kind = VALUE_FILE},
    {0, "predict", "N", .help = "say which function would dominate at this size"},
    {'r', "repeat", "N", .help = "run each size N times, instead of as time allows"},
    {0, "event", "NAME", .help = "fit this event, which -e or --heap records, instead of CPU time"},
    {0, "format", "NAME", .help = "text (the default), json, csv or html", .choices = "text json csv html"},
    {0, "all", .help = "show every function and every size"},
    {0, "expand", .help = "give library functions rows of their own"},
    {0}};

static int by_size(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool read_sizes(const char *list, double sizes[MOST_SIZES], size_t *count, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(list);
    char *rest, *end;
    for (const char *word = strtok_r(copy, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
        double size = strtod(word, &end);
        if (*end || !(size >= 1 && size <= LARGEST_SIZE) || size != floor(size) || *word == '0')
            return error_usage(
                err, "--sizes needs whole numbers from 1 to 1e15, as in 1000,2000,4e3, not \"%s\"", word);
        if (*count == MOST_SIZES)
            return error_usage(err, "--sizes takes at most %d sizes", MOST_SIZES);
        sizes[(*count)++] = size;
    }
    qsort(sizes, *count, sizeof *sizes, by_size);
    for (size_t i = 1; i < *count; i++)
        if (sizes[i] == sizes[i - 1])
            return error_usage(err, "--sizes has %.0f twice; to run each size again, use --repeat", sizes[i]);
    return true;
}

static bool check_sizes(const struct arguments *arguments, size_t count, struct error *err)
{
    if (option_value(arguments, "profiles"))
        return error_usage(err, "--profiles needs --threads, to say which values {p} has");
    if (!option_value(arguments, "sizes"))
        return error_usage(err,
                           "scale needs sizes, as in: hprof scale --sizes 1000,2000,4000,8000 -- ./prog {n}\n"
                           "For the speed-up, write: hprof scale --threads 1,2,4 -- ./prog {p}");
    return count >= 2 ||
           error_usage(err, "--sizes needs at least two sizes, with commas between; four or more work best");
}

static bool find_mark(char **command, struct error *err)
{
    return sweep_has_mark(command, SWEEP_MARK) ||
           error_usage(err, "scale needs a command with {n} where the size goes, as in: ./prog {n}\n"
                            "For a size on standard input, write: sh -c 'echo {n} | ./prog'");
}

// The caller frees the view, and then its profile.
static bool load_view(const struct arguments *arguments, struct gmon_file **file, struct profile **profile,
                      struct view **view, struct error *err)
{
    const char *name = arguments->operands[0];
    struct view_options options = {.fold = !option_value(arguments, "expand")};
    if (!profile_load(&(struct profile_request){.paths = &name, .path_count = 1, .files = file}, profile,
                      err))
        return false;
    if (!profile_choose_metric(*profile, "the recording", option_value(arguments, "event"), &options.metric,
                               err)) {
        AUTO_FREE char *cause = xstrdup(err->text);
        profile_free(*profile);
        snprintf(err->text, sizeof err->text, "%s\nscale takes the same options for recording as run does.",
                 cause);
        return false;
    }
    *view = view_create(*profile, options);
    return true;
}

static bool fit_and_print(const struct arguments *arguments, const double *sizes, struct gmon_file **files,
                          size_t count, const sweep_warnings *warnings, double predict_size,
                          struct destination *destination, struct error *err)
{
    struct profile *profiles[MOST_SIZES];
    struct view *views[MOST_SIZES];
    size_t loaded = 0;
    while (loaded < count && load_view(arguments, &files[loaded], &profiles[loaded], &views[loaded], err))
        loaded++;
    bool ok = loaded == count;
    if (ok) {
        struct scale *scale = scale_create(sizes, (const struct view *const *)views, count, predict_size);
        scale->warnings = warnings->items;
        scale->warning_count = warnings->count;
        FILE *out = destination_open(destination, stdout);
        if (destination->format == FORMAT_JSON)
            report_scale_json(scale, out);
        else if (destination->format == FORMAT_CSV)
            report_scale_csv(scale, out);
        else if (destination->format == FORMAT_HTML)
            html_scale(scale, out);
        else
            report_scale_text(scale, option_value(arguments, "all"), out);
        scale_free(scale);
        ok = destination_close(destination, err);
    }
    while (loaded--) {
        view_free(views[loaded]);
        profile_free(profiles[loaded]);
    }
    return ok;
}

static bool run(const struct arguments *arguments, struct error *err)
{
    double sizes[MOST_SIZES], predict_size = 0;
    long long repeats = 0;
    struct sweep_request request = {.command = arguments->operands, .sizes = sizes};
    struct destination destination;
    struct run_settings settings;
    if (!read_sizes(option_value(arguments, "sizes") ?: "", sizes, &request.size_count, err))
        return false;
    if (option_value(arguments, "threads"))
        return speedup_run(arguments, sizes, request.size_count, err);
    if (!check_sizes(arguments, request.size_count, err) || !find_mark(request.command, err) ||
        !option_real(arguments, "predict", 1, 1e18, &predict_size, err) ||
        !option_integer(arguments, "repeat", 1, MOST_REPEATS, &repeats, err) ||
        !repetition_read_timeout(arguments, &request.timeout_ms, err) ||
        !destination_choose(arguments, &destination, err) || !options_export_run(arguments, &settings, err))
        return false;
    request.repeats = (size_t)repeats;
    request.outside = (struct outside_sampler){attach_sample_launched, &settings};

    struct gmon_file *files[MOST_SIZES];
    size_t count = 0;
    sweep_warnings warnings = {0};
    bool ok = sweep_record(&request, files, &count, &warnings, err) &&
              fit_and_print(arguments, sizes, files, count, &warnings, predict_size, &destination, err);
    ARRAY_EACH (warning, warnings)
        free(*warning);
    free(warnings.items);
    while (count--)
        gmon_file_free(files[count]);
    return ok;
}

const struct command scale_command = {
    .name = "scale",
    .usage = "--sizes=LIST [OPTION]... [--] PROGRAM [ARGUMENT]...\n--threads=LIST [OPTION]... [--] PROGRAM "
             "[ARGUMENT]...",
    .summary = "find how time grows with the input, or falls with more threads",
    .details = "Runs the program with each size in place of {n}, and discards its standard output.\n"
               "The models are 1, log n, n, n log n, n^2, n^3 and 2^n. Build with -pg for exact calls.\n"
               "With --threads, {p} is each count, and lost time is itemised. Add sizes for weak scaling.",
    .example = "hprof scale --sizes 1000,2000,4000,8000 --predict 1e6 -- ./prog {n}\nhprof scale --threads "
               "1,2,4,8 -- ./prog {p}",
    .options = {own_options, timeout_options, output_options},
    .takes_run_options = true,
    .operands = VALUE_COMMAND,
    .run = run,
};
