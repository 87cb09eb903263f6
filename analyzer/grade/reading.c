#include "analyzer/grade/reading.h"
#include "analyzer/compare/per_run.h"
#include "analyzer/grade/lookup.h"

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
    return xasprintf(profile->estimated
                         ? "a classic gprof file does not show whether %s ran; record with hprof run"
                         : "nothing shows whether %s never ran or was inlined; compile with -g",
                     function->name);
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
    return xasprintf(function->is_library
                         ? "calls of %s are not counted, as it is a library's; check its caller"
                     : profile->estimated
                         ? "the classic gprof file has no count for %s; record with hprof run"
                         : "calls of %s were not counted; compile with -pg, and record without --no-counts",
                     function->name);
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

static struct reading time_of_cost(const struct view *view, const struct cost *part, double unseen_ns,
                                   bool as_share)
{
    const struct profile *profile = view->profile;
    double whole_ns = profile_per_run(profile, view->metric->whole.amount),
           sampled_ns = view->metric->whole.amount - view->metric->unsampled;
    struct interval time = per_run_cost(profile, view->metric, part);
    if (whole_ns <= 0)
        return (struct reading){0, 0, as_share ? 1 : INFINITY, NULL};
    if (as_share) {
        double margin_ns = noise_margin_of_share(view->metric, part) / 100 * whole_ns;
        time = (struct interval){time.value, time.value - margin_ns, time.value + margin_ns};
    }
    // Those intervals are centred on the figure, but near none or all of the time the truth can lie up to two
    // samples further inward. Time without a stack could be anyone's.
    double inward_ns =
        sampled_ns > 0 ? profile_per_run(profile, 2 * view->metric->whole.squares / sampled_ns) : 0;
    bool is_minor = part->amount < sampled_ns / 2;
    time.low = fmax(time.low - (is_minor ? 0 : inward_ns), 0);
    time.high += (is_minor ? inward_ns : 0) + profile_per_run(profile, unseen_ns);
    if (as_share)
        return (struct reading){time.value / whole_ns, time.low / whole_ns, fmin(time.high / whole_ns, 1),
                                NULL};
    time.high = fmin(time.high, per_run_cost(profile, view->metric, &view->metric->whole).high);
    return within(time);
}

static struct reading read_time(const struct submission *submission, uint32_t id, enum measure_kind kind,
                                bool as_share)
{
    const struct profile *profile = submission->profile;
    const struct profile_function *function = &profile->functions.items[id];
    if (profile->estimated && (kind != MEASURE_SELF || as_share))
        return nothing(xstrdup(classic_times));
    if (lookup_never_ran(submission, id))
        return exactly(0);
    if (profile->estimated && function->was_inlined)
        return nothing(
            xasprintf("%s was inlined, and a classic gprof file charges that to its callers; record "
                      "with hprof run",
                      function->name));
    char *missing = may_be_hidden(submission, id);
    if (missing)
        return nothing(missing);

    const struct view *view =
        kind == MEASURE_OWN && !function->is_library ? submission->folded : submission->expanded;
    uint32_t index = view->row_of_function[id];
    struct view_row row = index == PROFILE_NONE ? (struct view_row){0} : view->rows.items[index];
    bool needs_stacks = kind != MEASURE_SELF;
    struct reading result =
        time_of_cost(view,
                     kind == MEASURE_TOTAL ? &row.total
                     : needs_stacks        ? &row.own
                                           : &row.self,
                     view->metric->unsampled + (needs_stacks ? profile->incomplete_ns : 0), as_share);
    if (needs_stacks && profile->gaps & PROFILE_SKIPS_CALLERS) {
        result.high = as_share ? 1 : per_run_cost(profile, view->metric, &view->metric->whole).high;
        result.missing = xasprintf("the stacks skip callers, so %s may have taken longer; see the warning",
                                   function->name);
    }
    return result;
}

static struct reading read_whole(const struct submission *submission, enum measure_kind kind)
{
    const struct profile *profile = submission->profile;
    if (profile->estimated)
        return nothing(xstrdup(kind == MEASURE_CPU
                                   ? classic_times
                                   : "a classic gprof file has no elapsed time and no threads; "
                                     "record with hprof run"));
    if (kind == MEASURE_CPU)
        return within(per_run_cost(profile, profile_cpu(profile), &profile_cpu(profile)->whole));
    if (kind == MEASURE_ELAPSED)
        return within(per_run_elapsed(profile));
    return exactly(count_per_run(profile, profile_thread_count(profile)));
}

static struct reading read_measure(const struct measure *measure, const struct submission *submission)
{
    if (!measure->function)
        return read_whole(submission, measure->kind);
    char *why = NULL;
    uint32_t caller = measure->caller ? lookup_function(submission, measure->caller, &why) : PROFILE_NONE;
    uint32_t function = why ? PROFILE_NONE : lookup_function(submission, measure->function, &why);
    if (why)
        return nothing(why);
    return measure->kind == MEASURE_CALLS ? read_calls(submission, caller, function)
                                          : read_time(submission, function, measure->kind, measure->as_share);
}

// The baseline was recorded at another moment, so its times get the allowance that a speedup has.
static struct reading read_baseline(const struct measure *measure, const struct submission *submission,
                                    const struct submission *baseline)
{
    struct reading result = read_measure(measure, baseline);
    if (result.missing)
        result.missing = reconcat(result.missing, "in the baseline, ", result.missing, NULL);
    if (measure->kind == MEASURE_CALLS || measure->kind == MEASURE_THREADS || measure->as_share ||
        isnan(result.value))
        return result;
    struct interval speedup = measure->kind == MEASURE_ELAPSED
                                  ? per_run_elapsed_speedup(baseline->profile, submission->profile)
                                  : per_run_speedup(baseline->profile, submission->profile);
    bool is_known = speedup.value > 0;
    result.low *= is_known ? speedup.low / speedup.value : 0;
    result.high = is_known && isfinite(speedup.high) ? result.high * speedup.high / speedup.value : INFINITY;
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
    struct measure time = {measure->function ? MEASURE_TOTAL : MEASURE_CPU, .function = measure->function};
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
