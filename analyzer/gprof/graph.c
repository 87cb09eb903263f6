// Ties are broken by exact comparison of sums, so the order of every addition here is part of the layout.
#include "analyzer/gprof/graph.h"

#include "analyzer/gprof/symspec.h"

static struct gprof_adjacency list_arcs(const struct gprof_table *table, bool outgoing)
{
    struct gprof_adjacency list = {xcalloc(table->symbol_count + 1, sizeof(uint32_t)),
                                   xcalloc(table->arcs.count + 1, sizeof(uint32_t))};
    ARRAY_EACH (arc, table->arcs)
        list.first[outgoing ? arc->caller : arc->callee]++;
    for (size_t i = 0; i < table->symbol_count; i++)
        list.first[i + 1] += list.first[i];
    // Each list fills from its end, which puts the newest arc first and leaves `first` at the start.
    ARRAY_EACH (arc, table->arcs)
        list.arcs[--list.first[outgoing ? arc->caller : arc->callee]] = arc - table->arcs.items;
    return list;
}

static void find_components(struct gprof_table *table)
{
    AUTO_FREE uint32_t *callees = xcalloc(table->arcs.count + 1, sizeof *callees);
    for (size_t i = 0; i < table->arcs.count; i++)
        callees[i] = table->arcs.items[table->outgoing.arcs[i]].callee;
    table->components =
        components_find((struct digraph){table->symbol_count, table->outgoing.first, callees});
}

struct gprof_members gprof_members_of(const struct gprof_table *table, uint32_t component)
{
    const uint32_t *first = &table->components.first_member[component];
    return (struct gprof_members){table->components.members + first[0], first[1] - first[0]};
}

static void add_cycles(struct gprof_table *table)
{
    for (uint32_t head = 0; head < table->symbol_count; head++) {
        struct gprof_members members = gprof_members_of(table, table->components.of_node[head]);
        if (members.count < 2 || members.items[0] != head)
            continue;
        struct gprof_symbol cycle = gprof_symbol_new(NULL, 0);
        cycle.cycle = table->symbols.count;
        cycle.head = head;
        for (size_t i = 0; i < members.count; i++)
            table->symbols.items[members.items[i]].cycle = cycle.cycle;
        ARRAY_PUSH(table->symbols, cycle);
    }
    ARRAY_EACH (arc, table->arcs) {
        if (arc->caller == arc->callee || table->symbols.items[arc->callee].cycle == GPROF_NONE)
            continue;
        struct gprof_symbol *cycle = gprof_whole(table, arc->callee);
        *(gprof_is_inner(table, arc) ? &cycle->self_calls : &cycle->calls) += arc->count;
    }
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static uint32_t *members_by_address(struct gprof_members members)
{
    size_t size = members.count * sizeof(uint32_t);
    uint32_t *sorted = xmemdup(members.items, size, size);
    qsort(sorted, members.count, sizeof *sorted, compare_numbers);
    return sorted;
}

static void inherit_from_callers(struct gprof_table *table, struct gprof_members members)
{
    struct gprof_symbol *whole = gprof_whole(table, members.items[0]);
    for (size_t i = 0; i < members.count; i++) {
        GPROF_EACH_ARC (arc, table, incoming, members.items[i]) {
            if (gprof_is_inner(table, arc))
                continue;
            const struct gprof_symbol *caller = &table->symbols.items[arc->caller];
            whole->shown |= caller->shown;
            if (whole->calls)
                whole->fraction += caller->fraction * ((double)arc->count / whole->calls);
        }
    }
    for (size_t i = 0; i < members.count; i++) {
        table->symbols.items[members.items[i]].shown = whole->shown;
        table->symbols.items[members.items[i]].fraction = whole->fraction;
    }
}

static void apply_symspecs(const struct gprof_table *table, struct gprof_symbol *symbol)
{
    symbol->shown = gprof_is_chosen(table, symbol, SCOPE_GRAPH) ||
                    (symbol->shown && !gprof_is_excluded(symbol, SCOPE_GRAPH));
    if (symbol->fraction == 0)
        symbol->fraction = gprof_is_chosen(table, symbol, SCOPE_TIME);
    else if (gprof_is_excluded(symbol, SCOPE_TIME) && !gprof_is_included(symbol, SCOPE_TIME))
        symbol->fraction = 0;
}

void gprof_link_graph(struct gprof_table *table)
{
    table->outgoing = list_arcs(table, true);
    table->incoming = list_arcs(table, false);
    find_components(table);
    add_cycles(table);
    for (size_t component = table->components.count; component-- > 0;) {
        struct gprof_members members = gprof_members_of(table, component);
        inherit_from_callers(table, members);
        for (size_t i = 0; i < members.count; i++)
            apply_symspecs(table, &table->symbols.items[members.items[i]]);
    }
}

static void estimate_self_times(struct gprof_table *table, struct gprof_members members)
{
    AUTO_FREE uint32_t *sorted = members_by_address(members);
    for (size_t i = members.count; i-- > 0;) {
        struct gprof_symbol *symbol = &table->symbols.items[sorted[i]];
        symbol->shown_self = symbol->ticks * symbol->fraction;
        table->graph_ticks += symbol->shown_self;
    }
    if (members.count == 1)
        return;
    struct gprof_symbol *cycle = gprof_whole(table, sorted[0]);
    for (size_t i = 0; i < members.count; i++)
        if (table->symbols.items[members.items[i]].fraction != 0)
            cycle->ticks += table->symbols.items[members.items[i]].ticks;
    cycle->shown_self = cycle->fraction * cycle->ticks;
}

static void charge_caller(struct gprof_table *table, struct gprof_arc *arc)
{
    struct gprof_symbol *caller = &table->symbols.items[arc->caller];
    const struct gprof_symbol *target = gprof_whole(table, arc->callee);
    if (arc->count == 0 || gprof_is_inner(table, arc) || caller->fraction == 0 ||
        table->symbols.items[arc->callee].fraction == 0 || target->calls == 0)
        return;
    double part = (double)arc->count / target->calls;
    double self = target->ticks * part, child = target->child_ticks * part, sum = self + child;
    arc->shown_self = self * caller->fraction;
    arc->shown_child = child * caller->fraction;
    caller->child_ticks += sum;
    caller->shown_child += caller->fraction * sum;
    if (caller->cycle != GPROF_NONE) {
        gprof_whole(table, arc->caller)->child_ticks += sum;
        gprof_whole(table, arc->caller)->shown_child += caller->fraction * sum;
    }
}

void gprof_estimate_times(struct gprof_table *table)
{
    for (size_t component = table->components.count; component-- > 0;)
        estimate_self_times(table, gprof_members_of(table, component));
    for (size_t component = 0; component < table->components.count; component++) {
        struct gprof_members members = gprof_members_of(table, component);
        AUTO_FREE uint32_t *sorted = members_by_address(members);
        for (size_t i = 0; i < members.count; i++)
            GPROF_EACH_ARC (arc, table, outgoing, sorted[i])
                charge_caller(table, arc);
    }
}

// Copied out, since -l makes too many symbols for the cache.
struct standing {
    double total;
    const char *name;
    uint64_t calls;
    uint32_t symbol;
    bool is_reserved;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct standing *a = left, *b = right;
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    if (!a->name || !b->name)
        return !b->name - !a->name ?: COMPARE(a->symbol, b->symbol);
    int order = a->is_reserved - b->is_reserved ?: COMPARE(b->calls, a->calls);
    return order ?: (a->name == b->name ? 0 : strcmp(a->name, b->name)) ?: COMPARE(a->symbol, b->symbol);
}

struct gprof_symbol **gprof_rank(struct gprof_table *table)
{
    size_t count = table->symbols.count;
    AUTO_FREE struct standing *standings = xcalloc(count + 1, sizeof *standings);
    for (size_t i = 0; i < count; i++) {
        const struct gprof_symbol *symbol = &table->symbols.items[i];
        standings[i] = (struct standing){symbol->shown_self + symbol->shown_child, symbol->name,
                                         symbol->calls, i, symbol->name && symbol->name[0] == '_'};
    }
    qsort(standings, count, sizeof *standings, compare_ranks);
    struct gprof_symbol **order = xcalloc(count + 1, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = &table->symbols.items[standings[i].symbol];
        order[i]->rank = i + 1;
    }
    return order;
}
