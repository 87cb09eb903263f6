#include "analyzer/compare/miss_curves.h"

enum {
    MOST_FUNCTIONS = 3,      // Of each kind,
    LEAST_PERCENT = 5,       // each with this share of its misses at the largest size.
    LEAST_FACTOR = 2,        // In a jump the rate grows by this factor,
    LEAST_RISE_POINTS = 1,   // and by this much,
    LEAST_MISSES_AFTER = 100 // and is more than a few stray misses.
};

static size_t find_jump(const struct miss_figures *points, size_t count, enum miss_kind kind)
{
    size_t jump = 0;
    double greatest = LEAST_RISE_POINTS;
    for (size_t i = 1; i < count; i++) {
        double before = misses_percent(points[i - 1].of[kind]), after = misses_percent(points[i].of[kind]);
        if (after >= LEAST_FACTOR * before && after - before >= greatest &&
            points[i].of[kind].count >= LEAST_MISSES_AFTER) {
            greatest = after - before;
            jump = i;
        }
    }
    return jump;
}

static int by_last_misses(const void *left, const void *right, void *last_size)
{
    const struct miss_curve *a = left, *b = right;
    size_t last = *(size_t *)last_size;
    return COMPARE(b->points[last].of[b->kind].count, a->points[last].of[a->kind].count)
               ?: COMPARE(a->row, b->row);
}

static void add_kind(const struct scale *scale, enum miss_kind kind, bool all, miss_curves *curves)
{
    size_t first = curves->count, last = scale->size_count - 1;
    double least = all ? 0 : scale->misses[last].of[kind].count * LEAST_PERCENT / 100;
    ARRAY_EACH (row, scale->rows)
        if (row->misses[last].of[kind].count > least && (all || row->function->kind == PROFILE_NAMED))
            ARRAY_PUSH(*curves, (struct miss_curve){row, kind, row->misses, 0});
    if (curves->count > first)
        qsort_r(curves->items + first, curves->count - first, sizeof *curves->items, by_last_misses, &last);
    curves->count = all ? curves->count : MIN(curves->count, first + MOST_FUNCTIONS);
    ARRAY_PUSH(*curves, (struct miss_curve){NULL, kind, scale->misses, 0});
}

miss_curves scale_miss_curves(const struct scale *scale, bool all)
{
    miss_curves curves = {0};
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
        if (misses_are_known(scale->views[0]->profile, kind))
            add_kind(scale, kind, all, &curves);
    ARRAY_EACH (curve, curves)
        curve->jump = find_jump(curve->points, scale->size_count, curve->kind);
    return curves;
}
