#include "analyzer/view/sketch.h"

static int by_falling_cost(const void *left, const void *right)
{
    const struct view_arc *a = *(const struct view_arc *const *)left,
                          *b = *(const struct view_arc *const *)right;
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a, b);
}

struct view_sketch view_sketch_create(const struct view *view, size_t most_rows)
{
    struct view_sketch sketch = {0};
    AUTO_FREE bool *is_shown = xcalloc(view->rows.count, 2 * sizeof *is_shown);
    bool *has_caller = is_shown + view->rows.count;
    for (size_t i = 0; i < view->rows.count && sketch.rows.count < most_rows; i++) {
        uint32_t row = view->rows_by_total[i];
        is_shown[row] = !view->rows.items[row].hidden;
        if (is_shown[row])
            ARRAY_PUSH(sketch.rows, row);
    }

    ARRAY(const struct view_arc *) arcs = {0};
    ARRAY_EACH (arc, view->arcs)
        if (is_shown[arc->caller] && is_shown[arc->callee])
            ARRAY_PUSH(arcs, arc);
    ARRAY_SORT(arcs, by_falling_cost);
    size_t others = 0;
    ARRAY_EACH (arc, arcs) {
        bool is_first = (*arc)->caller != (*arc)->callee && !has_caller[(*arc)->callee];
        has_caller[(*arc)->callee] |= is_first;
        if (is_first || others++ / 2 < most_rows)
            ARRAY_PUSH(sketch.arcs, *arc - view->arcs.items);
    }
    free(arcs.items);
    return sketch;
}

void view_sketch_free(struct view_sketch *sketch)
{
    free(sketch->rows.items);
    free(sketch->arcs.items);
    *sketch = (struct view_sketch){0};
}
