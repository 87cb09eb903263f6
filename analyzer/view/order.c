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
    double key, own, total;
    uint64_t calls;
    const char *name;
    uint32_t id;
};

static const struct profile_function *function_of(const struct view *view, uint32_t id)
{
    size_t count = view->profile->functions.count;
    return id < count ? &view->profile->functions.items[id] : &view->module_rows[id - count];
}

// Rows without the figure come last.
static struct standing standing_of(const struct view *view, uint32_t id)
{
    const struct profile_function *function = function_of(view, id);
    double own = costs_amount(&view->costs.own, view->metric->index, id);
    double total = costs_amount(&view->costs.total, view->metric->index, id), calls = (double)function->calls;
    double keys[] = {[VIEW_BY_OWN] = own,
                     [VIEW_BY_TOTAL] = total,
                     [VIEW_BY_CALLS] = function->counted ? calls : -1,
                     [VIEW_BY_COST_PER_CALL] = function->calls_exact && calls > 0 ? total / calls : -1,
                     [VIEW_BY_NAME] = 0};
    return (struct standing){
        keys[view->options.narrowing.order], own, total, function->calls, function->name, id};
}

static int by_chosen_order(const void *left, const void *right, void *context)
{
    const struct view *view = context;
    const struct standing *a = left, *b = right;
    int order =
        view->options.narrowing.order == VIEW_BY_NAME ? strcmp(a->name, b->name) : COMPARE(b->key, a->key);
    order = order ?: COMPARE(b->own, a->own) ?: COMPARE(b->total, a->total) ?: COMPARE(b->calls, a->calls);
    return order ?: strcmp(a->name, b->name) ?: COMPARE(a->id, b->id);
}

// Among equal totals the one with less cost of its own is the caller, and comes first.
static int by_total_cost(const void *left, const void *right)
{
    const struct view_row *a = *(const struct view_row *const *)left,
                          *b = *(const struct view_row *const *)right;
    if (a->total.amount != b->total.amount)
        return COMPARE(b->total.amount, a->total.amount);
    return a->own.amount != b->own.amount ? COMPARE(a->own.amount, b->own.amount) : COMPARE(a, b);
}

static int compare_arc_costs(const struct view_arc *a, const struct view_arc *b)
{
    return a->total != b->total ? COMPARE(a->total, b->total) : COMPARE(a->calls, b->calls);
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

static int by_line_cost(const void *left, const void *right)
{
    const struct view_line *a = left, *b = right;
    if (a->own.amount != b->own.amount)
        return COMPARE(b->own.amount, a->own.amount);
    if (a->row != b->row)
        return COMPARE(a->row, b->row);
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

static void make_rows(struct view *view, size_t id_count)
{
    AUTO_FREE bool *has_arc = xcalloc(id_count, sizeof *has_arc);
    ARRAY_EACH (arc, view->arcs)
        has_arc[arc->caller] = has_arc[arc->callee] = true;
    AUTO_FREE struct standing *order = xcalloc(id_count, sizeof *order);
    size_t count = 0;
    for (uint32_t id = 0; id < id_count; id++)
        if (has_arc[id] || costs_any(&view->costs.total, id) ||
            (function_of(view, id)->counted && view_keeps(view, id)))
            order[count++] = standing_of(view, id);
    qsort_r(order, count, sizeof *order, by_chosen_order, view);

    view->rows.items = xcalloc(count, sizeof *view->rows.items);
    view->rows.count = view->rows.capacity = count;
    view->row_of_function = absent_indexes(id_count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = order[i].id, metric = view->metric->index;
        view->row_of_function[id] = i;
        view->rows.items[i] = (struct view_row){.function = function_of(view, id),
                                                .id = id,
                                                .self = costs_at(&view->costs.self, metric, id),
                                                .own = costs_at(&view->costs.own, metric, id),
                                                .total = costs_at(&view->costs.total, metric, id)};
    }
}

static void order_by_total(struct view *view)
{
    AUTO_FREE struct view_row **order = xcalloc(view->rows.count, sizeof(void *));
    for (size_t i = 0; i < view->rows.count; i++)
        order[i] = &view->rows.items[i];
    sort(order, view->rows.count, sizeof(void *), by_total_cost);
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
        arc->own = costs_amount(&view->costs.arc_own, view->metric->index, arc->id);
        arc->total = costs_amount(&view->costs.arc_total, view->metric->index, arc->id);
        if (arc->caller == arc->callee)
            view->rows.items[arc->caller].recursive_calls = arc->calls;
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
        uint32_t namesake = pair_map_intern(&row_by_name, (uintptr_t)profile_label(row->function), 0, i);
        if (namesake != i)
            row->has_namesake = view->rows.items[namesake].has_namesake = true;
    }
    pair_map_free(&row_by_name);
}

static void order_lines(struct view *view)
{
    ARRAY_EACH (line, view->lines) {
        line->row = view->row_of_function[line->row];
        line->own = costs_at(&view->costs.lines, view->metric->index, line->id);
    }
    ARRAY_SORT(view->lines, by_line_cost);
}

void draft_order(struct draft *draft)
{
    make_rows(draft->view, draft->id_count);
    order_by_total(draft->view);
    order_arcs(draft->view);
    mark_rows(draft->view);
    order_lines(draft->view);
}
