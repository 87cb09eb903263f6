// What a report says in words: what ran, how it was measured, what to bear in mind and what to conclude.
#include "analyzer/report/result/result.h"
#include "analyzer/report/simulated.h"
#include "analyzer/util/output_file.h"

#include <inttypes.h>

// A process that calls exec has one entry for each program, but is still one process with one main thread.
static size_t count_processes(const struct profile *profile)
{
    size_t count = 0;
    ARRAY_EACH (process, profile->processes)
        count += !process->follows_exec && !profile_is_double(profile, process);
    return count;
}

static size_t count_ranks(const struct profile *profile)
{
    size_t count = 0;
    int32_t last = -1;
    ARRAY_EACH (process, profile->processes)
        if (process->run == 0 && process->rank >= 0 && process->rank != last) {
            last = process->rank;
            count++;
        }
    return count;
}

static void describe_tasks(const struct profile *profile, FILE *out)
{
    size_t processes = count_processes(profile);
    size_t runs = profile->runs.count, ranks = count_ranks(profile);
    uint64_t threads = profile_thread_count(profile);
    if (runs > 1)
        fprintf(out, "%s, ", word_plural(runs, "run").text);
    if (ranks > 1)
        fprintf(out, "%s, ", word_plural(ranks, "rank").text);
    if (processes > MAX(ranks, 1) * runs)
        fprintf(out, "%s, ", word_plural(processes, "process").text);
    if (threads && (runs == 1 || threads > runs))
        fprintf(out, "%s, ", word_plural(threads, "thread").text);
    fputs(word_ending(&profile->processes.items[profile->main_process]).text, out);
}

static void describe_run(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    const struct profile_module *program = profile_program(profile);
    if (program->path)
        fprintf(out, "%s: ", lbasename(program->path));
    if (profile->estimated)
        fprintf(out, "%s CPU in the executable", word_duration(profile->cpu_ns).text);
    else if (profile->metrics.items[METRIC_CPU].runs)
        fprintf(out, "%s CPU, %s elapsed, ", word_duration(profile->cpu_ns).text,
                word_duration(profile->elapsed_ns).text);
    if (!profile->estimated)
        describe_tasks(profile, out);
    if (program->compiler)
        fprintf(out, "; built with %s", program->compiler);
}

static void describe_samples(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    if (!profile->metrics.items[METRIC_CPU].runs)
        return;
    fputs(word_plural(profile->samples, "sample").text, out);
    if (profile_clock_name(profile))
        fprintf(out, " (%s)", profile->estimated ? "classic gprof file" : profile_clock_name(profile));
    if (profile->file_count > 1)
        fprintf(out, " from %s", word_plural(profile->file_count, "file").text);
    if (profile_resident_bytes(profile))
        fprintf(out, "; %s peak resident", word_bytes((double)profile_resident_bytes(profile)).text);
    double overhead = profile->cpu_ns > 0 ? 100 * profile->overhead_ns / profile->cpu_ns : 0;
    if (overhead >= 0.05)
        fprintf(out, "; hprof's own time, at least %s, is left out", word_percent(overhead).text);
}

static void describe_runs(const struct view *view, FILE *out)
{
    const struct metric *metric = view->metric;
    if (view->profile->estimated || metric->runs < 2)
        return;
    struct interval mean = per_run_cost(view->profile, metric, &metric->whole);
    struct word margin = mean.high > mean.value
                             ? word_format(" ±%s", word_amount(metric, mean.high - mean.value).text)
                             : (struct word){0};
    fprintf(out, "A run %s %s%s of %s; the %s and calls below are sums over all runs",
            metric->unit == METRIC_NS ? "takes" : "has", word_amount(metric, mean.value).text, margin.text,
            metric->index == METRIC_CPU ? "CPU" : word_metric(metric).text,
            metric->unit == METRIC_NS ? "times" : "figures");
}

static const struct profile_function *function_at(const struct profile *profile, uint32_t node)
{
    return &profile->functions.items[profile->nodes.items[node].function];
}

// The user's innermost frames, after the library function that they had called, if any. Where the whole stack
// is library code, its innermost frames that have names.
static void describe_signal(const struct view *view, const struct profile_process *process, FILE *out)
{
    enum { MOST_FRAMES = 3 };
    const struct profile *profile = view->profile;
    bool has_user_code = false, has_names = false;
    for (uint32_t i = process->ending_node; i; i = profile->nodes.items[i].parent) {
        const struct profile_function *function = function_at(profile, i);
        has_user_code |= !function->is_library && function->module != PROFILE_NONE;
        has_names |= function->kind == PROFILE_NAMED;
    }
    fprintf(out, "%s struck", word_signal(process->ending_code).text);
    if (process->rank >= 0)
        fprintf(out, " rank %" PRId32, process->rank);
    const char *library = NULL;
    size_t shown = 0;
    for (uint32_t i = process->ending_node; i && shown < MOST_FRAMES; i = profile->nodes.items[i].parent) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_function *function = function_at(profile, i);
        if (!has_user_code && has_names && function->kind != PROFILE_NAMED)
            continue;
        if (has_user_code && view->options.fold && function->is_library) {
            library = library && function->kind != PROFILE_NAMED ? library : profile_label(function);
            continue;
        }
        if (!shown && library)
            fprintf(out, " in %s,", library);
        AUTO_FREE char *place = words_place(view, function, node->file, node->line);
        fprintf(out, "%s %s", shown ? ", from" : library ? " called from" : " in", profile_label(function));
        if (*place)
            fprintf(out, " (%s)", place);
        shown++;
    }
}

static void describe_ending(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    if (profile->estimated)
        return;
    const struct profile_process *main = &profile->processes.items[profile->main_process];
    size_t others = 0;
    ARRAY_EACH (process, profile->processes)
        others += process != main && process->ending == GMON_SIGNALLED;

    if (main->ending == GMON_SIGNALLED && main->ending_node)
        describe_signal(view, main, out);
    else if (main->ending == GMON_SIGNALLED || main->ending == GMON_RUNNING)
        fputs("The profile reaches as far as the program last saved it", out);
    if (others)
        fprintf(out, "%s%s ended by a signal: --processes", ftell(out) ? "; " : "",
                word_plural(others, "other process").text);
}

static void describe_metric(const struct view *view, FILE *out)
{
    const struct metric *metric = view->metric;
    if (metric->index == METRIC_WALL)
        fputs("All times below are CPU and waiting time together, summed over threads.", out);
    if (!metric_is_event(metric))
        return;
    fprintf(out, "The figures below are of %s: %s in all", word_metric(metric).text,
            (metric_is_exact(metric) ? word_mean : word_amount)(metric, metric->whole.amount).text);
    if (metric->source == METRIC_SAMPLED)
        fprintf(out, ", from %s", word_plural(metric->samples, "sample").text);
    fputs(metric->source == METRIC_COUNTED ? ", counted exactly." : ".", out);
    if (metric->combination == METRIC_MAX && view->profile->processes.count > 1)
        fputs(" They are those of the one process that had most.", out);
    else if (metric->runs < view->profile->runs.count)
        fprintf(out, " It was recorded in %" PRIu32 " of %zu runs; calls are of all.", metric->runs,
                view->profile->runs.count);
    if (view_is_estimated(view) && !view->profile->arcs.count)
        fputs(" Its callers were not recorded, so totals (~) lack what a function called.", out);
    else if (view_is_estimated(view))
        fputs(" Its callers were not recorded, so totals (~) are estimated from call counts.", out);
}

static void describe_counts(const struct view *view, FILE *out)
{
    enum { ENOUGH_SAMPLES = 20 };
    const struct profile *profile = view->profile;
    double ns = profile->cpu_ns - profile->overhead_ns - profile_cpu(profile)->unsampled;
    if (!profile->is_instrumented)
        return;
    fputs("Counts cover the code built by `hprof instrument`", out);
    if (profile->samples >= ENOUGH_SAMPLES && ns > 0 && !view->derived)
        fprintf(out, ", which had %s of the sampled time",
                word_percent(MIN(100 * profile->instrumented_ns / ns, 100)).text);
    fputc('.', out);
}

static void describe_selection(const struct view *view, FILE *out)
{
    AUTO_FREE char *selection = words_selection(view);
    if (*selection)
        fprintf(out, "Only %s. Shares are of those stacks, and calls %s.", selection,
                view->options.narrowing.span.to_ns ? "have no time, so none are shown"
                                                   : "are shown only where all of them fall inside");
}

// The share of the view's metric that is spinning, or 0 if that is too little to mention.
static double spinning_percent(const struct view *view)
{
    enum { LEAST_PERCENT = 2 };
    double percent = 0;
    ARRAY_EACH (row, view->rows)
        percent += row->function->kind == PROFILE_SPINNING ? view_share(view, &row->own) : 0;
    return percent < LEAST_PERCENT ? 0 : percent;
}

static void describe_spinning(const struct view *view, FILE *out)
{
    if (!metric_is_event(view->metric) && spinning_percent(view))
        fprintf(
            out,
            "%s of the time is spinning: not work, but threads or ranks that wait for one another on a CPU. "
            "`hprof scale --threads 1,2,4` finds the cause.",
            word_percent(spinning_percent(view)).text);
}

static void add_sentence(text_list *list, const struct view *view,
                         void (*describe)(const struct view *, FILE *))
{
    struct output_file text;
    describe(view, output_file_open(&text));
    fflush(text.stream);
    if (text.size)
        text_list_add(list, "%s", text.bytes);
    output_file_discard(&text);
}

static char *headline(const struct view *view, const struct view_row *top)
{
    enum { MOST_FOR_NAME = 24, MOST_MARGIN = 20, MOST_SPINNING_PER_WORK = 9 };
    const struct metric *metric = view->metric;
    AUTO_FREE char *name = words_cut_name(profile_label(top->function), MOST_FOR_NAME);
    double percent = view_share(view, &top->own);
    if (metric_is_event(metric))
        return xasprintf("%s has the most %s: %s of %s.", name, word_metric(metric).text,
                         word_percent(percent).text, word_amount(metric, metric->whole.amount).text);
    // A selection is not the whole program, and a few samples give no figure worth a sentence.
    bool leaves_out_waiting = view->profile->waiting && metric->index != METRIC_WALL;
    if (view->derived || leaves_out_waiting || noise_margin_of_share(metric, &top->own) > MOST_MARGIN)
        return NULL;
    // Spinning grows and shrinks with the work that is waited for, so Amdahl's law does not hold.
    double working_percent = 100 - spinning_percent(view);
    if (working_percent < 100)
        return working_percent < spinning_percent(view) / MOST_SPINNING_PER_WORK
                   ? xstrdup("Nearly all the time is spinning. Look for fewer CPUs than threads, or for "
                             "parallel parts that are too small.")
                   : xasprintf("Spinning aside, %s has the most time: %s of the work.", name,
                               word_percent(100 * percent / working_percent).text);
    // If a part with the share p took no time, the whole would be 1 / (1 - p) times as fast.
    double gain = 100 / (100 - percent);
    if (percent >= 99.5)
        return xasprintf("Amdahl's law: %s has nearly all the time, so nothing else limits the speedup.",
                         name);
    return xasprintf("Amdahl's law: fixing %s (%s) can give at most about a %.*fx speedup.", name,
                     word_percent(percent).text, (gain < 9.95) + (gain < 1.195), gain);
}

struct result result_of_view(const struct view *view)
{
    struct result result = {0};
    add_sentence(&result.facts, view, describe_run);
    add_sentence(&result.facts, view, describe_samples);
    if (view->profile->simulation.simulator)
        ARRAY_PUSH(result.notes, words_simulation(&view->profile->simulation));
    add_sentence(&result.notes, view, describe_runs);
    add_sentence(&result.notes, view, describe_ending);
    if (view->profile->estimated) {
        text_list_add(&result.notes,
                      "Totals (~) are estimated from call counts, and time in shared libraries is missing.");
        text_list_add(
            &result.notes,
            "To measure both, use `hprof run ./PROGRAM`, or rebuild after `eval \"$(hprof env)\"`.");
    }
    add_sentence(&result.notes, view, describe_metric);
    add_sentence(&result.notes, view, describe_counts);
    add_sentence(&result.notes, view, describe_selection);
    add_sentence(&result.notes, view, describe_spinning);
    ARRAY_EACH (warning, view->profile->warnings)
        text_list_add(&result.warnings, "%s", *warning);

    const struct view_row *top = NULL;
    ARRAY_EACH (row, view->rows)
        if (row->function->kind == PROFILE_NAMED && row->own.amount > (top ? top->own.amount : 0))
            top = row;
    result.headline = top ? headline(view, top) : NULL;
    result.subject = result.headline ? top - view->rows.items : PROFILE_NONE;
    return result;
}
