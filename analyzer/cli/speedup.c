#include "analyzer/cli/speedup.h"
#include "analyzer/attach/attach.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/repetition.h"
#include "analyzer/record/sweep.h"
#include "analyzer/report/speedup.h"

#include <glob.h>

enum { MOST_COUNTS = 64, MOST_THREADS = 100000 };

// What is known of each count of threads, as it is gathered.
struct study {
    size_t count;
    double threads[MOST_COUNTS], sizes[MOST_COUNTS];
    struct profile *profiles[MOST_COUNTS];
    sweep_times times[MOST_COUNTS];
    sweep_warnings warnings;
    struct cpu_limits limits;
};

static void study_free(struct study *study)
{
    for (size_t i = 0; i < MOST_COUNTS; i++) {
        profile_free(study->profiles[i]);
        free(study->times[i].items);
    }
    ARRAY_EACH (warning, study->warnings)
        free(*warning);
    free(study->warnings.items);
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool read_threads(const char *list, struct study *study, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(list);
    char *rest, *end;
    for (const char *word = strtok_r(copy, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
        long threads = strtol(word, &end, 10);
        if (*end || threads < 1 || threads > MOST_THREADS)
            return error_usage(err, "--threads needs whole numbers from 1 to %d, as in 1,2,4,8, not \"%s\"",
                               MOST_THREADS, word);
        if (study->count == MOST_COUNTS)
            return error_usage(err, "--threads takes at most %d counts", MOST_COUNTS);
        study->threads[study->count++] = (double)threads;
    }
    qsort(study->threads, study->count, sizeof *study->threads, by_value);
    for (size_t i = 1; i < study->count; i++)
        if (study->threads[i] == study->threads[i - 1])
            return error_usage(err, "--threads has %.0f twice; to run each count again, use --repeat",
                               study->threads[i]);
    return study->count >= 2 ||
           error_usage(err, "--threads needs at least two counts to compare, as in 1,2,4,8");
}

static bool pair_sizes(struct study *study, const double *sizes, size_t size_count, struct error *err)
{
    if (size_count > 1 && size_count != study->count)
        return error_usage(err,
                           "--threads has %zu counts and --sizes has %zu sizes\n"
                           "For weak scaling, give one size for each count; for strong scaling, just one.",
                           study->count, size_count);
    for (size_t i = 0; size_count && i < study->count; i++)
        study->sizes[i] = sizes[size_count > 1 ? i : 0];
    return true;
}

static bool load(struct profile_request request, struct profile **out, struct error *err)
{
    request.timeline = request.own_spinning = true;
    return profile_load(&request, out, err);
}

// This machine's CPUs say nothing of ranks on others.
static bool ran_on_one_host(const struct profile *profile)
{
    ARRAY_EACH (process, profile->processes)
        if (process->host != profile->processes.items[0].host)
            return false;
    return true;
}

static bool record(const struct arguments *arguments, struct study *study, struct error *err)
{
    long long repeats = 0;
    struct run_settings settings;
    struct sweep_request request = {.command = arguments->operands,
                                    .sizes = study->sizes,
                                    .size_count = study->count,
                                    .threads = study->threads,
                                    .times = study->times};
    if (!request.command[0])
        return error_usage(err, "scale needs a command, as in: hprof scale --threads 1,2,4 -- ./prog {p}");
    if (!study->sizes[0] && sweep_has_mark(request.command, SWEEP_MARK))
        return error_usage(err, "{n} stands for a size, and needs --sizes; the count of threads is {p}");
    if (study->sizes[0] && !sweep_has_mark(request.command, SWEEP_MARK))
        return error_usage(err,
                           "--sizes needs a command with {n} where the size goes, as in: ./prog {n} {p}");
    setenv("HPROF_WALL", "1", 1);
    setenv("HPROF_TIMELINE", "1", 1);
    if (!option_integer(arguments, "repeat", 1, MOST_REPEATS, &repeats, err) ||
        !repetition_read_timeout(arguments, &request.timeout_ms, err) ||
        !options_export_run(arguments, &settings, err))
        return false;
    request.repeats = (size_t)repeats;
    request.outside = (struct outside_sampler){attach_sample_launched, &settings};
    struct gmon_file *files[MOST_COUNTS];
    if (!sweep_record(&request, files, &study->count, &study->warnings, err))
        return false;
    bool ok = true;
    const char *name = request.command[0];
    for (size_t i = 0; i < study->count; i++) {
        ok = ok && load((struct profile_request){.paths = &name, .path_count = 1, .files = &files[i]},
                        &study->profiles[i], err);
        gmon_file_free(files[i]);
    }
    if (ok && ran_on_one_host(study->profiles[study->count - 1]))
        study->limits = cpu_limits_here();
    return ok;
}

static bool load_matches(const char *pattern, struct profile **out, struct error *err)
{
    glob_t found = {0};
    bool ok = glob(pattern, GLOB_NOCHECK, NULL, &found) == 0 ||
              error_set(err, "%s: cannot list the files", pattern);
    ok = ok && load((struct profile_request){.paths = (const char *const *)found.gl_pathv,
                                             .path_count = found.gl_pathc},
                    out, err);
    globfree(&found);
    return ok && ((*out)->has_timeline ||
                  error_set(err, "%s has no timeline\nRecord it with: hprof run --wall --timeline ./PROGRAM",
                            pattern));
}

static bool load_profiles(const struct arguments *arguments, const char *pattern, struct study *study,
                          struct error *err)
{
    if (arguments->operand_count || !strstr(pattern, SWEEP_THREADS_MARK))
        return error_usage(err,
                           "--profiles takes the place of a command, and needs {p} in its pattern, as in: "
                           "--profiles 'run{p}.out'");
    for (size_t i = 0; i < study->count; i++) {
        AUTO_FREE char *paths = sweep_fill_marks(pattern, study->sizes[i], study->threads[i]);
        if (!load_matches(paths, &study->profiles[i], err))
            return false;
    }
    return true;
}

static bool print(const struct arguments *arguments, const struct study *study,
                  struct destination *destination, struct error *err)
{
    struct speedup_runs runs[MOST_COUNTS];
    for (size_t i = 0; i < study->count; i++) {
        bool is_timed = study->times[i].count == study->profiles[i]->runs.count;
        runs[i] = (struct speedup_runs){(unsigned)study->threads[i], study->sizes[i], study->profiles[i],
                                        is_timed ? study->times[i].items : NULL};
    }
    struct speedup *speedup = speedup_create(runs, study->count, study->limits);
    speedup->warnings = study->warnings.items;
    speedup->warning_count = study->warnings.count;
    FILE *out = destination_open(destination, stdout);
    if (destination->format == FORMAT_JSON)
        report_speedup_json(speedup, out);
    else if (destination->format == FORMAT_CSV)
        report_speedup_csv(speedup, out);
    else if (destination->format == FORMAT_HTML)
        html_speedup(speedup, out);
    else
        report_speedup_text(speedup, option_value(arguments, "all"), out);
    speedup_free(speedup);
    return destination_close(destination, err);
}

bool speedup_run(const struct arguments *arguments, const double *sizes, size_t size_count, struct error *err)
{
    static const char *const for_growth[] = {"predict", "event", "expand"};
    for (size_t i = 0; i < ARRAY_SIZE(for_growth); i++)
        if (option_value(arguments, for_growth[i]))
            return error_usage(err, "--%s is for growth with the size, and does not go with --threads",
                               for_growth[i]);
    __attribute__((cleanup(study_free))) struct study study = {0};
    struct destination destination;
    const char *pattern = option_value(arguments, "profiles");
    return read_threads(option_value(arguments, "threads"), &study, err) &&
           pair_sizes(&study, sizes, size_count, err) && destination_choose(arguments, &destination, err) &&
           (pattern ? load_profiles(arguments, pattern, &study, err) : record(arguments, &study, err)) &&
           print(arguments, &study, &destination, err);
}
