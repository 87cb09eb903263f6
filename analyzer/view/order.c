// Drops the rows that have nothing to say, and orders the rest.
#include "analyzer/view/draft.h"

static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count)
        qsort(items, count, size, compare);
}

// What decides a row's place. Rows themselves are too large, and too far from their functions, to sort
// quickly.
struct standing {
    double key, own_ns, total_ns;
    uint64_t calls;
    const char *name;
    uint32_t id;
};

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
    const struct standing *a = left, *b = right;
    int order =
        view->options.narrowing.order == VIEW_BY_NAME ? strcmp(a->name, b->name) : COMPARE(b->key, a->key);
    order = order ?: COMPARE(b->own_ns, a->own_ns) ?: COMPARE(b->total_ns, a->total_ns) ?: COMPARE(b->calls, a->calls);
    return order ?: strcmp(a->name, b->name) ?: COMPARE(a->id, b->id);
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

static int among_callees(const void *left, const void *right)
{
    const struct view_arc *a = left, *b = right;
    return compare_arc_costs(b, a) ?: COMPARE(a->callee, b->callee);
}

static int among_callers(const void *left, const void *right, void *context)
{
    const struct view_arc *arcs = context, *a = &arcs[*(const uint32_t *)left],
                          *b = &arcs[*(const uint32_t *)right];
    return compare_arc_costs(a, b) ?: COMPARE(a->caller, b->caller);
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
    AUTO_FREE struct standing *order = xcalloc(id_count, sizeof *order);
    AUTO_FREE struct view_row *by_id = view->rows.items;
    size_t count = 0;
    for (size_t id = 0; id < id_count; id++) {
        const struct view_row *row = &by_id[id];
        if (has_arc[id] || !profile_cost_is_empty(&row->total) || (is_kept[id] && row->function->counted))
            order[count++] = (struct standing){key_of(view, row),    row->own.ns,         row->total.ns,
                                               row->function->calls, row->function->name, id};
    }
    qsort_r(order, count, sizeof *order, by_chosen_order, view);
    view->rows.items = xcalloc(count, sizeof *by_id);
    view->rows.count = view->rows.capacity = count;
    for (size_t i = 0; i < count; i++)
        view->rows.items[i] = by_id[order[i].id];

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

// The arcs, grouped by one of their ends.
static struct adjacency group_arcs(const struct view *view, bool by_caller)
{
    AUTO_FREE struct edge *edges = xcalloc(view->arcs.count, sizeof *edges);
    for (size_t i = 0; i < view->arcs.count; i++)
        edges[i].from = by_caller ? view->arcs.items[i].caller : view->arcs.items[i].callee;
    return adjacency_of(edges, view->arcs.count, view->rows.count);
}

static struct view_range range_of(const struct adjacency *groups, uint32_t row)
{
    return (struct view_range){.first = groups->first[row],
                               .count = groups->first[row + 1] - groups->first[row]};
}

static void order_arcs(struct view *view)
{
    ARRAY_EACH (arc, view->arcs) {
        arc->caller = view->row_of_function[arc->caller];
        arc->callee = view->row_of_function[arc->callee];
    }
    struct adjacency groups = group_arcs(view, true);
    AUTO_FREE struct view_arc *unsorted = view->arcs.items;
    struct view_arc *arcs = view->arcs.items = xcalloc(view->arcs.count, sizeof *arcs);
    view->arcs.capacity = view->arcs.count;
    for (size_t i = 0; i < view->arcs.count; i++)
        arcs[i] = unsorted[groups.edge[i]];
    for (uint32_t row = 0; row < view->rows.count; row++) {
        struct view_range range = view->rows.items[row].callees = range_of(&groups, row);
        sort(arcs + range.first, range.count, sizeof *arcs, among_callees);
    }
    adjacency_free(&groups);

    groups = group_arcs(view, false);
    for (uint32_t row = 0; row < view->rows.count; row++) {
        struct view_range range = view->rows.items[row].callers = range_of(&groups, row);
        qsort_r(groups.edge + range.first, range.count, sizeof *groups.edge, among_callers, arcs);
    }
    view->arcs_by_callee = groups.edge;
    groups.edge = NULL;
    adjacency_free(&groups);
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
        // Regions have a table of their own.
        row->hidden |= row->function->kind == PROFILE_REGION && view->options.min_percent > 0;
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
