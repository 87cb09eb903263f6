#include "analyzer/grade/reading.h"
#include "analyzer/compare/per_run.h"
#include "analyzer/grade/lookup.h"
#include "analyzer/parallel/contention.h"
#include "analyzer/util/text.h"

#include <math.h>

static const char classic_times[] =
    "a classic gprof file lacks the time in libraries and only estimates totals; record with hprof run";

static struct reading nothing(char *missing)
{
    return (struct reading){NAN, NAN, NAN, missing};
}

static struct reading exactly(long double value)
{
    return (struct reading){value, value, value, NULL};
}

static struct reading within(struct interval interval)
{
    return (struct reading){interval.value, interval.low, interval.high, NULL};
}

static long double count_per_run(const struct profile *profile, uint64_t count)
{
    return (long double)count / (long double)MAX(profile->runs.count, 1);
}

// Why the lack of any trace of a function says nothing about it, or NULL.
static char *may_be_hidden(const struct submission *submission, uint32_t id)
{
    const struct profile *profile = submission->profile;
    const struct profile_function *function = &profile->functions.items[id];
    if (lookup_was_seen(submission, id) || (function->module != PROFILE_NONE && !profile->estimated &&
                                            profile->modules.items[function->module].has_lines))
        return NULL;
    if (profile->estimated)
        return xasprintf("a classic gprof file does not show whether %s ran; record with hprof run",
                         function->name);
    return xasprintf("nothing shows whether %s never ran or was inlined; %s", function->name,
                     profile_remedy_for_lines(profile, function->module));
}

// Why a function's count may be too low, or NULL if it is exact.
static char *uncounted_calls(const struct submission *submission, uint32_t id)
{
    const struct profile *profile = submission->profile;
    const struct profile_function *function = &profile->functions.items[id];
    if (profile->gaps & PROFILE_RACY_COUNTS)
        return xstrdup("a classic gprof file loses calls when threads run; record with hprof run");
    if (function->calls_exact || lookup_never_ran(submission, id))
        return NULL;
    if (function->was_inlined && !function->counted_inline)
        return xasprintf("%s was inlined, and inlined calls are not counted; compile with -O0 or -fno-inline",
                         function->name);
    if (function->counted)
        return xstrdup("some calls could not be recorded");
    char *hidden = function->has_hook ? may_be_hidden(submission, id) : NULL;
    if (hidden)
        return hidden;
    if (function->is_library)
        return xasprintf("calls of %s are not counted, as it is a library's; check its caller",
                         function->name);
    if (profile->estimated)
        return xasprintf("the classic gprof file has no count for %s; record with hprof run", function->name);
    if (profile_has_counts(profile))
        return xasprintf("calls of %s were not counted, unlike others; compile its file with the same flags",
                         function->name);
    return xasprintf("calls of %s were not counted%s%s", function->name, profile->counting_advice ? "; " : "",
                     profile->counting_advice ?: "");
}

// glibc and hprof see who makes a call, but not on whose behalf a library such as qsort makes it. The
// call graph gives such calls to a function where only one is in question; the others might be anyone's.
static struct reading arc_calls(const struct submission *submission, uint32_t caller, uint32_t callee)
{
    const struct profile *profile = submission->profile;
    const struct view *view = submission->folded;
    ARRAY_EACH (arc, view->arcs)
        if (arc->counted && arc->through_library && view->rows.items[arc->caller].id == caller &&
            view->rows.items[arc->callee].id == callee)
            return exactly(count_per_run(profile, arc->calls));

    uint64_t direct = 0, by_libraries = 0;
    const struct profile_function *functions = profile->functions.items;
    ARRAY_EACH (arc, profile->arcs) {
        if (arc->callee == callee && arc->caller == caller)
            direct = profile_count_sum(direct, arc->calls);
        else if (arc->callee == callee &&
                 (arc->caller == PROFILE_NONE ||
                  (functions[arc->caller].is_library && !functions[caller].is_library)))
            by_libraries = profile_count_sum(by_libraries, arc->calls);
    }
    struct reading result = exactly(count_per_run(profile, direct));
    if (by_libraries && !lookup_never_ran(submission, caller)) {
        result.high += count_per_run(profile, by_libraries);
        result.missing = xasprintf("a library calls %s, perhaps on behalf of %s; check calls(%s)",
                                   functions[callee].name, functions[caller].name, functions[callee].name);
    }
    return result;
}

static struct reading read_calls(const struct submission *submission, uint32_t caller, uint32_t callee)
{
    const struct profile *profile = submission->profile;
    const struct profile_function *function = &profile->functions.items[callee];
    char *missing = uncounted_calls(submission, callee);
    if (missing && !function->counted)
        return nothing(missing);
    if (!missing && caller != PROFILE_NONE && (missing = may_be_hidden(submission, caller)))
        return nothing(missing);
    struct reading result = caller == PROFILE_NONE ? exactly(count_per_run(profile, function->calls))
                                                   : arc_calls(submission, caller, callee);
    if (missing) {
        free(result.missing);
        result.missing = missing;
        result.high = INFINITY;
    }
    return result;
}

// `unseen` is how much more it might have, for lack of stacks.
static struct reading read_part(const struct profile *profile, const struct metric *metric,
                                const struct cost *part, double unseen, bool as_share)
{
    double whole = metric_per_run(metric, metric->whole.amount);
    struct interval amount = per_run_cost(profile, metric, part);
    if (whole <= 0)
        return metric_is_exact(metric) ? exactly(0) : (struct reading){0, 0, as_share ? 1 : INFINITY, NULL};
    if (as_share) {
        double margin = noise_margin_of_share(metric, part) / 100 * whole;
        amount = (struct interval){amount.value, amount.value - margin, amount.value + margin};
    }
    // Those intervals are centred on the figure, but near none or all of the whole the truth can lie up to
    // two samples further inward.
    double inward = metric_per_run(metric, 2 * noise_sample_weight(metric));
    bool is_minor = part->amount < (metric->whole.amount - metric->unsampled) / 2;
    amount.low = fmax(amount.low - (is_minor ? 0 : inward), 0);
    amount.high += (is_minor ? inward : 0) + metric_per_run(metric, unseen);
    if (as_share)
        return (struct reading){amount.value / whole, amount.low / whole, fmin(amount.high / whole, 1), NULL};
    amount.high = fmin(amount.high, per_run_whole(profile, metric).high);
    return within(amount);
}

// Why nothing can be said of the function's cost, or NULL.
static char *unknown_cost(const struct submission *submission, const struct metric *metric, uint32_t id,
                          const struct measure *measure)
{
    const struct profile *profile = submission->profile;
    const struct profile_function *function = &profile->functions.items[id];
    if (profile->estimated && (measure->kind != MEASURE_SELF || measure->as_share))
        return xstrdup(classic_times);
    if (metric->lacks_callers && measure->kind == MEASURE_TOTAL) {
        char *text = xasprintf("own_%s", metric->name);
        for (char *at = text; (at = strchr(at, '-'));)
            *at = '_';
        return reconcat(text, metric->name,
                        " was recorded without callers, so totals are only estimates; check ", text, "(",
                        measure->function, ")", NULL);
    }
    if (lookup_never_ran(submission, id))
        return NULL;
    if (profile->estimated && function->was_inlined)
        return xasprintf(
            "%s was inlined, and a classic gprof file charges that to its callers; record with hprof run",
            function->name);
    return may_be_hidden(submission, id);
}

static struct reading read_cost(const struct submission *submission, const struct metric *metric, uint32_t id,
                                const struct measure *measure)
{
    const struct profile *profile = submission->profile;
    const struct profile_function *function = &profile->functions.items[id];
    char *missing = unknown_cost(submission, metric, id, measure);
    if (missing)
        return nothing(missing);
    if (lookup_never_ran(submission, id))
        return exactly(0);

    const struct view *view =
        measure->kind == MEASURE_OWN && !function->is_library ? submission->folded : submission->expanded;
    bool needs_stacks = measure->kind != MEASURE_SELF && !metric->lacks_callers;
    struct cost part = costs_at(measure->kind == MEASURE_TOTAL ? &view->costs.total
                                : measure->kind == MEASURE_OWN ? &view->costs.own
                                                               : &view->costs.self,
                                metric->index, id);
    // The share of stacks that lack their outer callers is known for CPU time, and assumed for other samples.
    double incomplete = needs_stacks && !metric_is_exact(metric)
                            ? metric_percent(profile_cpu(profile), profile->incomplete_ns) / 100
                            : 0;
    struct reading result = read_part(
        profile, metric, &part, metric->unsampled + incomplete * metric->whole.amount, measure->as_share);
    if (needs_stacks && profile->gaps & PROFILE_SKIPS_CALLERS) {
        result.high = measure->as_share ? 1 : per_run_whole(profile, metric).high;
        result.missing = xasprintf("the stacks skip callers, so %s may have %s; see the warning",
                                   function->name, metric->unit == METRIC_NS ? "taken longer" : "had more");
    }
    if (needs_stacks && function->is_cut_short && !result.missing) {
        result.high = measure->as_share ? 1 : per_run_whole(profile, metric).high;
        result.missing = xasprintf("%s ends in a tail call, which may hide part of its cost; compile with "
                                   "-fno-optimize-sibling-calls",
                                   function->name);
    }
    return result;
}

// Those that did a real part of their run's work, and were not started only to be counted.
static uint64_t count_busy_threads(const struct profile *profile)
{
    const double least_share = 0.05;
    uint64_t count = 0;
    double instructions = 0;
    ARRAY_EACH (thread, profile->threads)
        instructions += profile_per_run(profile, thread->instructions);
    ARRAY_EACH (thread, profile->threads) {
        const struct profile_process *process = &profile->processes.items[thread->process];
        double work = process->is_simulated ? thread->instructions : thread->cpu_ns;
        double whole = process->is_simulated ? instructions : profile->runs.items[process->run].cpu_ns;
        if (!profile_is_double(profile, process) && work >= least_share * whole * (double)thread->count)
            count = profile_count_sum(count, thread->count);
    }
    return count;
}

static struct reading read_resident(const struct profile *profile)
{
    uint64_t bytes = profile_resident_bytes(profile);
    return bytes ? exactly(bytes)
                 : nothing(xstrdup("the profile has no resident size; record it with hprof run"));
}

static struct reading read_whole(const struct profile *profile, const struct metric *metric,
                                 enum measure_kind kind)
{
    if (kind == MEASURE_RESIDENT)
        return read_resident(profile);
    if (profile->estimated)
        return nothing(
            xstrdup(kind == MEASURE_WHOLE
                        ? classic_times
                        : "a classic gprof file has no elapsed time and no threads; record with hprof run"));
    if (kind == MEASURE_WHOLE)
        return within(per_run_whole(profile, metric));
    if (kind == MEASURE_ELAPSED)
        return within(per_run_elapsed(profile));
    return exactly(count_per_run(profile, kind == MEASURE_THREADS ? profile_thread_count(profile)
                                                                  : count_busy_threads(profile)));
}

static bool is_count(const struct measure *measure)
{
    return measure->kind == MEASURE_CALLS || measure->kind == MEASURE_THREADS ||
           measure->kind == MEASURE_BUSY_THREADS || measure->kind == MEASURE_RESIDENT;
}

// NULL, with the reason in *why, if the profile lacks the measure's metric.
static const struct metric *metric_of(const struct measure *measure, const struct profile *profile,
                                      char **why)
{
    const struct metric *metric = profile_cpu(profile);
    struct error err;
    if (is_count(measure) ||
        profile_choose_metric(profile, "the profile", measure->kind == MEASURE_LOCK_WAIT ? "wall" : measure->event ?: "cpu", &metric, &err))
        return metric;
    *why = text_one_line(err.text);
    return NULL;
}

// `share` is of all CPU and waiting time, and so is `rest`. Returns share / (share + rest).
static long double share_beside(long double share, long double rest)
{
    return share > 0 ? share / (share + rest) : 0;
}

static struct reading read_lock_wait(const struct profile *profile, const struct metric *wall,
                                     uint32_t function, bool as_share)
{
    struct cost wait = contention_wait(profile, function);
    struct reading reading = read_part(profile, wall, &wait, 0, as_share);
    if (!as_share || wall->whole.amount <= 0)
        return reading;
    long double rest = fmax(contention_whole_ns(profile) - wait.amount, 0) / wall->whole.amount;
    return (struct reading){share_beside(reading.value, rest), share_beside(reading.low, rest),
                            share_beside(reading.high, rest), NULL};
}

static struct reading read_measure(const struct measure *measure, const struct submission *submission)
{
    char *why = NULL;
    const struct metric *metric = metric_of(measure, submission->profile, &why);
    if (metric && !measure->function && measure->kind == MEASURE_LOCK_WAIT)
        return read_lock_wait(submission->profile, metric, PROFILE_NONE, measure->as_share);
    if (metric && !measure->function)
        return read_whole(submission->profile, metric, measure->kind);
    uint32_t caller =
        metric && measure->caller ? lookup_function(submission, measure->caller, &why) : PROFILE_NONE;
    uint32_t function = why ? PROFILE_NONE : lookup_function(submission, measure->function, &why);
    if (!metric || why)
        return nothing(why);
    if (measure->kind == MEASURE_LOCK_WAIT)
        return (why = unknown_cost(submission, metric, function, measure))
                   ? nothing(why)
                   : read_lock_wait(submission->profile, metric, function, measure->as_share);
    return measure->kind == MEASURE_CALLS ? read_calls(submission, caller, function)
                                          : read_cost(submission, metric, function, measure);
}

// The baseline was recorded at another moment, so its figures get the allowance that a speedup has.
static struct reading read_baseline(const struct measure *measure, const struct submission *submission,
                                    const struct submission *baseline)
{
    struct reading result = read_measure(measure, baseline);
    if (result.missing)
        result.missing = reconcat(result.missing, "in the baseline, ", result.missing, NULL);
    if (is_count(measure) || isnan(result.value))
        return result;
    AUTO_FREE char *ignored = NULL;
    const struct metric *before = metric_of(measure, baseline->profile, &ignored);
    const struct metric *after = metric_of(measure, submission->profile, &ignored);
    if (after && after->source != before->source) {
        free(result.missing);
        return nothing(xasprintf("%s is %s here and %s in the baseline; record both in the same way",
                                 after->name, metric_source_name(after->source),
                                 metric_source_name(before->source)));
    }
    if (!after || measure->as_share || metric_is_exact(after))
        return result;
    struct interval gain = measure->kind == MEASURE_ELAPSED
                               ? per_run_elapsed_speedup(baseline->profile, submission->profile)
                               : per_run_gain(baseline->profile, before, submission->profile, after);
    bool is_known = gain.value > 0 && isfinite(gain.value);
    result.low *= is_known ? gain.low / gain.value : 0;
    result.high = is_known && isfinite(gain.high) ? result.high * gain.high / gain.value : INFINITY;
    return result;
}

static long double apply(enum step_kind operation, long double a, long double b)
{
    return operation == STEP_ADD        ? a + b
           : operation == STEP_SUBTRACT ? a - b
           : operation == STEP_MULTIPLY ? a * b
                                        : a / b;
}

// Takes over both.
static struct reading combine(enum step_kind operation, struct reading a, struct reading b)
{
    bool keeps_first = a.missing && (isnan(a.value) || !isnan(b.value));
    char *missing = keeps_first ? a.missing : b.missing;
    free(keeps_first ? b.missing : a.missing);
    if (isnan(a.value) || isnan(b.value))
        return nothing(missing);
    if (operation == STEP_DIVIDE && b.low == 0 && b.high == 0) {
        free(missing);
        return nothing(xstrdup("the divisor is zero"));
    }

    // The extremes lie at the corners; fminl and fmaxl pass over those without a value, such as 0 / 0.
    long double corners[] = {apply(operation, a.low, b.low), apply(operation, a.low, b.high),
                             apply(operation, a.high, b.low), apply(operation, a.high, b.high)};
    struct reading result = {apply(operation, a.value, b.value), NAN, NAN, missing};
    for (size_t i = 0; i < ARRAY_SIZE(corners); i++) {
        result.low = fminl(result.low, corners[i]);
        result.high = fmaxl(result.high, corners[i]);
    }
    if (isnan(result.low) || (operation == STEP_DIVIDE && b.low < 0 && b.high >= 0)) {
        result.low = -INFINITY;
        result.high = INFINITY;
    }
    if (isnan(result.value))
        result.value = fminl(fmaxl(0, result.low), result.high);
    return result;
}

static struct reading read_speedup(const struct measure *measure, const struct submission *submission,
                                   const struct submission *baseline)
{
    struct measure time = {measure->function ? MEASURE_TOTAL : MEASURE_WHOLE, .function = measure->function};
    struct reading after = read_measure(&time, submission);
    if (measure->function && after.high == 0)
        return nothing(xasprintf("%s never ran, so it has no speedup", measure->function));
    struct reading result = combine(STEP_DIVIDE, read_baseline(&time, submission, baseline), after);
    if (measure->function || isnan(result.value))
        return result;
    free(result.missing);
    struct interval speedup = per_run_speedup(baseline->profile, submission->profile);
    return isnan(speedup.value) ? nothing(xstrdup("no CPU time was recorded")) : within(speedup);
}

struct reading reading_of(const struct formula *formula, const struct submission *submission,
                          const struct submission *baseline)
{
    AUTO_FREE struct reading *stack = xcalloc(formula->steps.count, sizeof *stack);
    size_t depth = 0;
    ARRAY_EACH (step, formula->steps) {
        const struct measure *measure = &step->measure;
        if (step->kind == STEP_NUMBER) {
            stack[depth++] = exactly(step->number);
        } else if (step->kind != STEP_MEASURE) {
            depth--;
            stack[depth - 1] = combine(step->kind, stack[depth - 1], stack[depth]);
        } else if (measure->kind == MEASURE_SPEEDUP) {
            stack[depth++] = read_speedup(measure, submission, baseline);
        } else {
            stack[depth++] = measure->of_baseline ? read_baseline(measure, submission, baseline)
                                                  : read_measure(measure, submission);
        }
    }
    return stack[0];
}
