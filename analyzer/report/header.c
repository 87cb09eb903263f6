#include "analyzer/compare/per_run.h"
#include "analyzer/report/sections.h"

#include <inttypes.h>

// A process that calls exec has one entry for each program, but is still one process with one main thread.
static size_t count_execs(const struct profile *profile)
{
    size_t count = 0;
    ARRAY_EACH (process, profile->processes)
        count += process->follows_exec;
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

static void describe_run(const struct profile *profile, FILE *out)
{
    fprintf(out, "%s CPU", word_duration(profile->cpu_ns).text);
    if (profile->estimated) {
        fputs(" in the executable", out);
    } else {
        size_t execs = count_execs(profile), processes = profile->processes.count - execs;
        uint64_t threads = profile_thread_count(profile);
        fprintf(out, ", %s elapsed, ", word_duration(profile->elapsed_ns).text);
        size_t runs = profile->runs.count, ranks = count_ranks(profile);
        if (runs > 1)
            fprintf(out, "%s, ", word_plural(runs, "run").text);
        if (ranks > 1)
            fprintf(out, "%s, ", word_plural(ranks, "rank").text);
        if (processes > MAX(ranks, 1) * runs)
            fprintf(out, "%s, ", word_plural(processes, "process").text);
        if (runs == 1 || threads > runs)
            fprintf(out, "%s, ", word_plural(threads, "thread").text);
        fputs(word_ending(&profile->processes.items[profile->main_process]).text, out);
    }
    if (profile_program(profile)->compiler)
        fprintf(out, "; built with %s", profile_program(profile)->compiler);
}

static void describe_samples(const struct profile *profile, FILE *out)
{
    fputs(word_plural(profile->samples, "sample").text, out);
    if (profile->estimated)
        fputs(" (classic gprof file)", out);
    else if (word_clock(profile))
        fprintf(out, " (%s)", word_clock(profile));
    if (profile->file_count > 1)
        fprintf(out, " from %s", word_plural(profile->file_count, "file").text);
    double overhead = profile->cpu_ns > 0 ? 100 * profile->overhead_ns / profile->cpu_ns : 0;
    if (overhead >= 0.05)
        fprintf(out, "; the profiler's own time, at least %s, is left out", word_percent(overhead).text);
    fputc('\n', out);
}

static void describe_runs(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    if (profile->estimated || profile->runs.count < 2)
        return;
    struct interval mean = per_run_time(view, &view->whole);
    fprintf(out, "A run takes %s ±%s of CPU; the times and calls below are sums over all runs",
            word_duration(mean.value).text, word_duration(mean.high - mean.value).text);
}

// The user's innermost frames, after the library function that they were in, if any.
static void describe_signal(const struct view *view, const struct profile_process *process, FILE *out)
{
    enum { MOST_FRAMES = 3 };
    const struct profile *profile = view->profile;
    const char *library = NULL;
    size_t shown = 0;
    fprintf(out, "%s struck", word_signal(process->ending_code).text);
    if (process->rank >= 0)
        fprintf(out, " rank %" PRId32, process->rank);
    for (uint32_t i = process->ending_node; i && shown < MOST_FRAMES; i = profile->nodes.items[i].parent) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_function *function = &profile->functions.items[node->function];
        if (view->options.fold && function->is_library) {
            library = library && function->kind != PROFILE_NAMED ? library : function->name;
            continue;
        }
        if (!shown && library)
            fprintf(out, " in %s,", library);
        AUTO_FREE char *place = words_place(view, function, node->file, node->line);
        fprintf(out, "%s %s", shown ? ", from" : library ? " called from" : " in", function->name);
        if (*place)
            fprintf(out, " (%s)", place);
        shown++;
    }
    if (!shown)
        fprintf(out, " in %s", library);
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

static void describe_first_line(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    if (profile->program != PROFILE_NONE)
        fprintf(out, "%s: ", lbasename(profile_program(profile)->path));
    describe_run(profile, out);
}

static char *description(const struct view *view, void (*describe)(const struct view *, FILE *))
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        xmalloc_failed(BUFSIZ);
    describe(view, memory);
    fclose(memory);
    return text;
}

char *section_ending_text(const struct view *view)
{
    return description(view, describe_ending);
}

static void put_paragraph(const struct view *view, void (*describe)(const struct view *, FILE *), FILE *out)
{
    AUTO_FREE char *text = description(view, describe);
    if (*text)
        words_put_wrapped(out, "", text);
}

void section_header(const struct view *view, FILE *out)
{
    put_paragraph(view, describe_first_line, out);
    describe_samples(view->profile, out);
    put_paragraph(view, describe_runs, out);
    put_paragraph(view, describe_ending, out);
    if (view->profile->estimated)
        fputs("Totals (~) are estimated from call counts, and time in shared libraries is missing.\n"
              "To measure both, use `hprof run ./PROGRAM`, or rebuild after `eval \"$(hprof env)\"`.\n",
              out);
    if (view->profile->is_wall)
        words_put_wrapped(out, "", "All times below are CPU and waiting time together, summed over threads.");
    if (view_filters(&view->options.narrowing)) {
        AUTO_FREE char *selection = words_selection(view);
        AUTO_FREE char *text = concat("Only ", selection,
                                      ". Shares are of those stacks, and calls are shown "
                                      "only where all of them fall inside.",
                                      NULL);
        words_put_wrapped(out, "", text);
    }
    struct terminal terminal = terminal_of(out);
    ARRAY_EACH (warning, view->profile->warnings) {
        fputs(terminal_style(terminal, STYLE_YELLOW), out);
        words_put_wrapped(out, "Warning: ", *warning);
        fputs(terminal_style(terminal, STYLE_PLAIN), out);
    }
}
