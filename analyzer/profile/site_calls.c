// A function's entries are exact, and so are the calls that instrumented callers counted. The difference came
// from other code. Return addresses say from where, but they overstate it: a tail call, or a call from
// another instrumented module, shows a foreign return address too.
#include "analyzer/profile/site_calls.h"
#include "analyzer/util/memory.h"

struct settlement {
    ARRAY(struct gmon_arc) arcs;
    const bool *is_instrumented; // For each module.
};

// 0 for an ordinary arc.
static uint64_t kind_of(const struct gmon_arc *arc)
{
    return !arc->function.module && arc->function.offset <= GMON_ARC_ENTRIES ? arc->function.offset : 0;
}

// A function's entries come first, then the calls counted at sites, and then those from outside, whose hook
// lies a little further on.
static int by_callee(const void *left, const void *right)
{
    const struct gmon_arc *a = left, *b = right;
    return COMPARE(a->thread, b->thread)             ?: COMPARE(a->hook.module, b->hook.module)
           ?: COMPARE(a->hook.offset, b->hook.offset) ?: COMPARE(kind_of(b), kind_of(a))
           ?: COMPARE(a->site.module, b->site.module) ?: COMPARE(a->site.offset, b->site.offset);
}

static bool is_of_function(const struct gmon_arc *arc, const struct gmon_arc *entries)
{
    return arc->thread == entries->thread && arc->hook.module == entries->hook.module &&
           (arc->hook.offset == entries->hook.offset ? kind_of(arc) != GMON_ARC_ENTRIES
                                                     : kind_of(arc) == GMON_ARC_FROM_OUTSIDE);
}

// Returns how many of the `left` calls are still without a caller.
static uint64_t keep(struct settlement *work, struct gmon_arc arc, uint64_t left)
{
    arc.count = kind_of(&arc) >= GMON_ARC_FROM_OUTSIDE ? MIN(arc.count, left) : arc.count;
    arc.function = (struct gmon_address){0};
    if (arc.count)
        ARRAY_PUSH(work->arcs, arc);
    return left - MIN(arc.count, left);
}

static void settle_function(struct settlement *work, const struct gmon_arc *entries,
                            const struct gmon_arc *end)
{
    uint64_t left = entries->count;
    for (const struct gmon_arc *arc = entries + 1; arc < end; arc++)
        if (kind_of(arc) != GMON_ARC_FROM_OUTSIDE || !work->is_instrumented[arc->site.module])
            left = keep(work, *arc, left);
    for (const struct gmon_arc *arc = entries + 1; arc < end; arc++)
        if (kind_of(arc) == GMON_ARC_FROM_OUTSIDE && work->is_instrumented[arc->site.module])
            left = keep(work, *arc, left);
    keep(work, *entries, left);
}

struct gmon_arc *site_calls_settle(const struct gmon_process *process, size_t *count)
{
    size_t size = process->arc_count * sizeof *process->arcs;
    AUTO_FREE struct gmon_arc *sorted = xmemdup(process->arcs, size, size + 1);
    AUTO_FREE bool *is_instrumented = xcalloc(process->module_count + 1, sizeof *is_instrumented);
    const struct gmon_arc *end = sorted + process->arc_count;
    qsort(sorted, process->arc_count, sizeof *sorted, by_callee);
    for (const struct gmon_arc *arc = sorted; arc < end; arc++)
        is_instrumented[arc->hook.module] |= kind_of(arc) == GMON_ARC_ENTRIES;

    // Without entries, a callee is not instrumented: its other callers are unknown, so it gets no count.
    struct settlement work = {.is_instrumented = is_instrumented};
    for (const struct gmon_arc *arc = sorted, *next; arc < end; arc = next) {
        next = arc + 1;
        while (kind_of(arc) == GMON_ARC_ENTRIES && next < end && is_of_function(next, arc))
            next++;
        if (kind_of(arc) == GMON_ARC_ENTRIES)
            settle_function(&work, arc, next);
        else if (!kind_of(arc))
            ARRAY_PUSH(work.arcs, *arc);
    }
    *count = work.arcs.count;
    return work.arcs.items;
}
