// Groups of functions that call each other.
#include "analyzer/util/components.h"
#include "analyzer/view/draft.h"

static void number_cycles(struct view *view)
{
    AUTO_FREE uint32_t *first = xcalloc(view->rows.count + 1, sizeof *first);
    AUTO_FREE uint32_t *targets = xcalloc(view->arcs.count, sizeof *targets);
    for (size_t i = 0; i < view->rows.count; i++)
        first[i + 1] = first[i] + view->rows.items[i].callees.count;
    for (size_t i = 0; i < view->arcs.count; i++)
        targets[i] = view->arcs.items[i].callee;

    struct components components = components_find((struct digraph){view->rows.count, first, targets});
    AUTO_FREE uint32_t *cycle = xcalloc(components.count, sizeof *cycle);
    for (size_t i = 0; i < view->rows.count; i++) {
        uint32_t row = view->rows_by_total[i], component = components.of_node[row];
        if (!cycle[component] &&
            components.first_member[component + 1] - components.first_member[component] > 1)
            cycle[component] = ++view->cycle_count;
        view->rows.items[row].cycle = cycle[component];
    }
    components_free(&components);
}

static void list_members(struct view *view)
{
    ARRAY(struct edge) members = {0};
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct view_row *row = &view->rows.items[view->rows_by_total[i]];
        if (!row->cycle)
            continue;
        ARRAY_PUSH(members, (struct edge){row->cycle, view->rows_by_total[i]});
        struct view_cycle *cycle = &view->cycles[row->cycle];
        cycle->own += row->own.amount;
        // An estimated total leaves out the other members, so these do not overlap.
        cycle->total += view_has_stacks(view, view->metric) ? 0 : row->total.amount;
        cycle->calls = profile_count_sum(cycle->calls, row->function->calls);
    }
    struct adjacency adjacency = adjacency_of(members.items, members.count, view->cycle_count + 1);
    for (uint32_t i = 1; i <= view->cycle_count; i++)
        view->cycles[i].members =
            (struct view_range){adjacency.first[i], adjacency.first[i + 1] - adjacency.first[i]};
    view->cycle_members = adjacency.targets;
    adjacency.targets = NULL;
    adjacency_free(&adjacency);
    free(members.items);
}

static void measure_cycles(struct view *view, const struct stacks *stacks)
{
    AUTO_FREE uint32_t *cycles = absent_indexes(stacks->count);
    for (size_t i = 1; i < stacks->count; i++) {
        uint32_t row = view->row_of_function[stacks->nodes[i].function];
        if (row != PROFILE_NONE && view->rows.items[row].cycle)
            cycles[i] = view->rows.items[row].cycle;
    }
    struct costs totals = stacks_totals(stacks, cycles, view->cycle_count + 1);
    for (uint32_t i = 1; i <= view->cycle_count; i++)
        view->cycles[i].total = costs_amount(&totals, view->metric->index, i);
    costs_free(&totals);
}

void view_find_cycles(struct view *view, const struct stacks *stacks)
{
    number_cycles(view);
    view->cycles = xcalloc(view->cycle_count + 1, sizeof *view->cycles);
    list_members(view);
    if (view->cycle_count && view_has_stacks(view, view->metric))
        measure_cycles(view, stacks);
    ARRAY_EACH (arc, view->arcs) {
        uint32_t number = view->rows.items[arc->callee].cycle;
        if (number && number == view->rows.items[arc->caller].cycle)
            view->cycles[number].inner_calls =
                profile_count_sum(view->cycles[number].inner_calls, arc->calls);
    }
}
