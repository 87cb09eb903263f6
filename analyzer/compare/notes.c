// What differs between two recordings besides the code, and so might explain a change.
#include "analyzer/compare/verdict.h"
#include "analyzer/util/crash.h"

#include <stdarg.h>

static const char *const side_names[] = {"before", "after"};

PRINTF_LIKE(2, 3) static void note(struct diff *diff, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    ARRAY_PUSH(diff->notes, xvasprintf(format, values));
    va_end(values);
}

// Returns whether they are both known, and differ.
static bool note_difference(struct diff *diff, const char *what, const char *before, const char *after)
{
    if (!before || !after || strcmp(before, after) == 0)
        return false;
    note(diff, "The %s: %s before, %s after.", what, *before ? before : "none", *after ? after : "none");
    return true;
}

static const char *arguments_of(const struct profile_process *process)
{
    return process ? process->arguments : NULL;
}

// The flags of `flags` that `other` lacks.
static char *flags_beyond(const char *flags, const char *other)
{
    AUTO_FREE char *padded = concat(" ", other, " ", NULL);
    AUTO_FREE char *copy = xstrdup(flags);
    char *result = xcalloc(strlen(flags) + 2, 1), *end = result, *rest = copy;
    for (const char *flag; (flag = strsep(&rest, " "));) {
        AUTO_FREE char *word = concat(" ", flag, " ", NULL);
        if (*flag && !strstr(padded, word))
            end = stpcpy(end == result ? end : stpcpy(end, " "), flag);
    }
    return result;
}

static void note_builds(struct diff *diff, struct profile_module before, struct profile_module after)
{
    if (!before.compiler || !after.compiler)
        return;
    AUTO_FREE char *old = xstrndup(before.compiler, strcspn(before.compiler, "-"));
    AUTO_FREE char *new = xstrndup(after.compiler, strcspn(after.compiler, "-"));
    // The optimisation level follows a space.
    old[strlen(old) - (before.flags && *old)] = new[strlen(new) - (after.flags && *new)] = 0;
    note_difference(diff, "compilers differ", old, new);
    if (!before.flags || !after.flags)
        return;
    AUTO_FREE char *dropped = flags_beyond(before.flags, after.flags);
    AUTO_FREE char *added = flags_beyond(after.flags, before.flags);
    if (*dropped || *added)
        note(diff, "The compiler flags differ: %s%s%s%s%s.", dropped, *dropped ? " only before" : "",
             *dropped && *added ? ", " : "", added, *added ? " only after" : "");
}

static void note_simulations(struct diff *diff, const struct profile_simulation *before,
                             const struct profile_simulation *after)
{
    if (!before->simulator || !after->simulator)
        return;
    note_difference(diff, "simulators differ", before->simulator, after->simulator);
    for (enum cache_level level = CACHE_D1; level <= CACHE_LL; level++)
        if (before->caches[level].size && after->caches[level].size &&
            !cache_equals(before->caches[level], after->caches[level]))
            note(diff, "The simulated %s caches differ, so their misses do not compare: %s before; %s after.",
                 cache_level_name(level), cache_words(before->caches[level]).text,
                 cache_words(after->caches[level]).text);
    if (before->has_hooks != after->has_hooks)
        note(diff,
             "Only the program %s was built with -pg or the like, which changes the code and so the misses.",
             side_names[after->has_hooks]);
}

static void note_settings(struct diff *diff)
{
    const struct profile *before = diff->views[DIFF_BEFORE]->profile,
                         *after = diff->views[DIFF_AFTER]->profile;
    const struct profile_process *first = profile_program_process(before),
                                 *second = profile_program_process(after);
    note_difference(diff, "arguments differ", arguments_of(first), arguments_of(second));
    note_builds(diff, *profile_program(before), *profile_program(after));
    note_simulations(diff, &before->simulation, &after->simulation);
    if (diff->views[DIFF_BEFORE]->metric->source == METRIC_SIMULATED)
        return;
    note_difference(diff, "clocks differ", profile_clock_name(before), profile_clock_name(after));
    if (!note_difference(diff, "machines differ", before->processor, after->processor) && first && second)
        note_difference(diff, "machines differ", first->host, second->host);
    const char *advice = (before->arcs.count ? after : before)->counting_advice;
    if (!before->arcs.count != !after->arcs.count)
        note(diff, "Calls were counted only %s, and counting itself takes time.%s%s%s",
             side_names[!before->arcs.count], advice ? " On the other side, " : "", advice ?: "",
             advice ? " too." : "");
}

static bool has_mixed_arguments(const struct profile *profile)
{
    const struct profile_process *last = NULL; // The program's first process in the latest run.
    ARRAY_EACH (process, profile->processes) {
        if (process->program != profile->program || (last && last->run == process->run))
            continue;
        if (last && strcmp(arguments_of(last), arguments_of(process)) != 0)
            return true;
        last = process;
    }
    return false;
}

// Why the profile may hold less than the program's whole work, or NULL.
static const char *shortfall_of(const struct profile *profile)
{
    if (profile->timeout_ns)
        return "timed out";
    switch (profile->processes.items[profile->main_process].ending) {
    case GMON_SIGNALLED:
        return "ended by a signal";
    case GMON_RUNNING:
        return "was still going when it was saved";
    case GMON_DETACHED:
    case GMON_ENDED:
        return profile->processes.items[profile->main_process].is_simulated ? NULL
                                                                            : "was watched only for a while";
    case GMON_CLEANED_UP:
        return "stopped profiling with _mcleanup";
    default:
        break;
    }
    ARRAY_EACH (process, profile->processes)
        if (process->ending == GMON_SIGNALLED && signal_is_crash(process->ending_code))
            return "had a process that crashed";
    return profile->gaps & PROFILE_PAUSED ? "was profiled with a pause or a reset" : NULL;
}

static void note_side(struct diff *diff, int side)
{
    const struct profile *profile = diff->views[side]->profile;
    if (has_mixed_arguments(profile))
        note(diff, "The runs %s did not all have the same arguments.", side_names[side]);
    if (profile->gaps & (PROFILE_DAMAGED | PROFILE_LOST_RECORDS | PROFILE_LOST_PROCESS | PROFILE_LOST_END))
        note(diff,
             "The profile %s is damaged or incomplete, so its figures may be too low. Its own report says "
             "more.",
             side_names[side]);
    if (profile->gaps & PROFILE_MIXED_PROGRAMS)
        note(diff, "The files %s are of different programs or builds, and are added up as one run.",
             side_names[side]);
    const char *shortfall = profile->estimated ? NULL : shortfall_of(profile);
    if (shortfall)
        note(diff, "The run %s %s, so its work may be incomplete.", side_names[side], shortfall);
}

// A shell's status can hide the program's, and a good run a later bad one.
static uint32_t status_of(const struct profile *profile)
{
    const struct profile_process *main = &profile->processes.items[profile->main_process];
    uint32_t status = main->ending_code;
    const struct profile_process *last = NULL; // The program's first process in the latest run.
    ARRAY_EACH (process, profile->processes) {
        if (status || process->program != profile->program || (last && last->run == process->run))
            continue;
        status = process->ending == GMON_EXITED ? process->ending_code : 0;
        last = process;
    }
    return status;
}

static void note_exits(struct diff *diff)
{
    uint32_t codes[DIFF_SIDES];
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct profile *profile = diff->views[side]->profile;
        if (profile->estimated || profile->processes.items[profile->main_process].ending != GMON_EXITED)
            return;
        codes[side] = status_of(profile);
    }
    if (codes[DIFF_BEFORE] != codes[DIFF_AFTER])
        note(diff, "The exit statuses differ: %u before, %u after.", codes[DIFF_BEFORE], codes[DIFF_AFTER]);
    else if (codes[DIFF_AFTER])
        note(diff, "Both sides exited with status %u; check that they did their work.", codes[DIFF_AFTER]);
}

static void note_inlining(struct diff *diff, int side)
{
    enum { MOST_NAMED = 3 };
    AUTO_FREE char *names = xstrdup("");
    size_t count = 0;
    bool any_vanished = false;
    ARRAY_EACH (row, diff->rows) {
        any_vanished |= !row->rows[side] && row->own.verdict != DIFF_SAME;
        if (row->inlined[side] && count++ < MOST_NAMED)
            names = reconcat(names, names, *names ? ", " : "", profile_label(row->function), NULL);
    }
    AUTO_FREE char *more = count > MOST_NAMED ? xasprintf(" and %zu more", count - MOST_NAMED) : xstrdup("");
    if (count)
        note(diff, "%s%s %s inlined %s: the code is still there, but inlined calls are not counted.", names,
             more, count == 1 ? "was" : "were", side_names[side]);
    else if (any_vanished && diff->hides_inlining[side])
        note(diff,
             "A function that is %s may only have been inlined %s. To tell, build with -g and record with "
             "`hprof run`.",
             side == DIFF_AFTER ? "gone" : "new", side_names[side]);
}

static void note_drift(struct diff *diff)
{
    const double least = 1.15;
    if (diff->whole.verdict == DIFF_SAME && (diff->drift > least || diff->drift < 1 / least))
        note(diff,
             "All parts of the program were %s after, which a change in the machine's speed can explain. "
             "`hprof diff --run` can tell.",
             diff->drift > 1 ? "slower" : "faster");
}

void notes_add(struct diff *diff)
{
    note_settings(diff);
    note_exits(diff);
    note_drift(diff);
    for (int side = 0; side < DIFF_SIDES; side++) {
        note_side(diff, side);
        note_inlining(diff, side);
    }
}
