// Drops the rows that have nothing to say, and orders the rest.
#include "analyzer/view/draft.h"

static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count)
        qsort(items, count, size, compare);
}

static int by_own_time(const void *left, const void *right)
{
    const struct view_row *a = left, *b = right;
    if (a->own.ns != b->own.ns)
        return COMPARE(b->own.ns, a->own.ns);
    if (a->total.ns != b->total.ns)
        return COMPARE(b->total.ns, a->total.ns);
    if (a->function->calls != b->function->calls)
        return COMPARE(b->function->calls, a->function->calls);
    int order = strcmp(a->function->name, b->function->name);
    return order ? order : COMPARE(a->id, b->id);
}

// Rows without the figure come last.
static double key_of(const struct view *view, const struct view_row *row)
{
    const struct profile_function *function = row->function;
    switch (view->options.narrowing.order) {
    case VIEW_BY_TOTAL:
        return view_amount(view, &row->total);
    case VIEW_BY_CALLS:
        return function->counted ? (double)function->calls : -1;
    case VIEW_BY_TIME_PER_CALL:
        return function->calls_exact && function->calls
                   ? view_amount(view, &row->total) / (double)function->calls
                   : -1;
    default:
        return view_amount(view, &row->own);
    }
}

static int by_chosen_order(const void *left, const void *right, void *context)
{
    const struct view *view = context;
    const struct view_row *a = left, *b = right;
    int order = view->options.narrowing.order == VIEW_BY_NAME ? strcmp(a->function->name, b->function->name)
                                                              : COMPARE(key_of(view, b), key_of(view, a));
    return order ? order : by_own_time(a, b);
}

// Among equal totals the one with less time of its own is the caller, and comes first.
static int by_total_time(const void *left, const void *right)
{
    const struct view_row *a = *(const struct view_row *const *)left,
                          *b = *(const struct view_row *const *)right;
    if (a->total.ns != b->total.ns)
        return COMPARE(b->total.ns, a->total.ns);
    return a->own.ns != b->own.ns ? COMPARE(a->own.ns, b->own.ns) : COMPARE(a, b);
}

static int compare_arc_costs(const struct view_arc *a, const struct view_arc *b)
{
    return a->total_ns != b->total_ns ? COMPARE(a->total_ns, b->total_ns) : COMPARE(a->calls, b->calls);
}

static int by_caller(const void *left, const void *right)
{
    const struct view_arc *a = left, *b = right;
    int order = a->caller != b->caller ? COMPARE(a->caller, b->caller) : compare_arc_costs(b, a);
    return order ? order : COMPARE(a->callee, b->callee);
}

static int by_callee(const void *left, const void *right)
{
    const struct view_arc *a = *(const struct view_arc *const *)left,
                          *b = *(const struct view_arc *const *)right;
    int order = a->callee != b->callee ? COMPARE(a->callee, b->callee) : compare_arc_costs(a, b);
    return order ? order : COMPARE(a->caller, b->caller);
}

static int by_line_cost(const void *left, const void *right, void *view)
{
    const struct view_line *a = left, *b = right;
    if (view_amount(view, &a->own) != view_amount(view, &b->own))
        return COMPARE(view_amount(view, &b->own), view_amount(view, &a->own));
    if (a->row != b->row)
        return COMPARE(a->row, b->row);
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

static void order_rows(struct view *view, const bool *is_kept)
{
    size_t id_count = view->rows.count;
    AUTO_FREE bool *has_arc = xcalloc(id_count, sizeof *has_arc);
    ARRAY_EACH (arc, view->arcs)
        has_arc[arc->caller] = has_arc[arc->callee] = true;
    view->rows.count = 0;
    for (size_t id = 0; id < id_count; id++) {
        const struct view_row *row = &view->rows.items[id];
        if (has_arc[id] || !profile_cost_is_empty(&row->total) || (is_kept[id] && row->function->counted))
            view->rows.items[view->rows.count++] = *row;
    }
    if (view->rows.count)
        qsort_r(view->rows.items, view->rows.count, sizeof *view->rows.items, by_chosen_order, view);

    view->row_of_function = memset(xcalloc(id_count, sizeof(uint32_t)), 0xff, id_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < view->rows.count; i++)
        view->row_of_function[view->rows.items[i].id] = i;
}

static void order_by_total(struct view *view)
{
    AUTO_FREE struct view_row **order = xcalloc(view->rows.count, sizeof(void *));
    for (size_t i = 0; i < view->rows.count; i++)
        order[i] = &view->rows.items[i];
    sort(order, view->rows.count, sizeof(void *), by_total_time);
    view->rows_by_total = xcalloc(view->rows.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < view->rows.count; i++) {
        view->rows_by_total[i] = order[i] - view->rows.items;
        order[i]->graph_index = i + 1;
    }
}

static void extend(struct view_range *range, uint32_t position)
{
    if (!range->count++)
        range->first = position;
}

static void order_arcs(struct view *view)
{
    ARRAY_EACH (arc, view->arcs) {
        arc->caller = view->row_of_function[arc->caller];
        arc->callee = view->row_of_function[arc->callee];
    }
    sort(view->arcs.items, view->arcs.count, sizeof *view->arcs.items, by_caller);

    AUTO_FREE struct view_arc **order = xcalloc(view->arcs.count, sizeof(void *));
    for (uint32_t i = 0; i < view->arcs.count; i++) {
        order[i] = &view->arcs.items[i];
        extend(&view->rows.items[order[i]->caller].callees, i);
    }
    sort(order, view->arcs.count, sizeof(void *), by_callee);
    view->arcs_by_callee = xcalloc(view->arcs.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < view->arcs.count; i++) {
        view->arcs_by_callee[i] = order[i] - view->arcs.items;
        extend(&view->rows.items[order[i]->callee].callers, i);
    }
}

static void mark_rows(struct view *view)
{
    struct pair_map row_by_name = {0};
    for (uint32_t i = 0; i < view->rows.count; i++) {
        struct view_row *row = &view->rows.items[i];
        // The least of the rows that belong to no function would only crowd out the user's.
        bool is_filler = row->graph_index <= view->options.min_rows && !row->function->is_library;
        bool is_busiest = view->options.narrowing.order == VIEW_BY_CALLS && i < view->options.min_rows;
        row->hidden = !is_filler && !is_busiest && view_share(view, &row->total) < view->options.min_percent;
        uint32_t namesake = pair_map_intern(&row_by_name, (uintptr_t)row->function->name, 0, i);
        if (namesake != i)
            row->has_namesake = view->rows.items[namesake].has_namesake = true;
    }
    pair_map_free(&row_by_name);
}

void draft_order(struct draft *draft)
{
    struct view *view = draft->view;
    AUTO_FREE bool *is_kept = xcalloc(view->rows.count, sizeof *is_kept);
    for (uint32_t function = 0; function < draft->profile->functions.count; function++)
        is_kept[function] = draft_keeps(draft, function);
    order_rows(view, is_kept);
    order_by_total(view);
    order_arcs(view);
    mark_rows(view);
    ARRAY_EACH (line, view->lines)
        line->row = view->row_of_function[line->row];
    if (view->lines.count)
        qsort_r(view->lines.items, view->lines.count, sizeof *view->lines.items, by_line_cost, view);
}
