// Groups of functions that call each other.
#include "analyzer/profile/tree.h"
#include "analyzer/view/draft.h"
#include "analyzer/view/stacks.h"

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
        cycle->own_ns += row->own.ns;
        // An estimated total leaves out the other members, so these do not overlap.
        cycle->total_ns += view_has_stacks(view) ? 0 : row->total.ns;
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

static void measure_cycles(struct view *view)
{
    const struct profile_node *nodes = view->profile->nodes.items;
    size_t count = view->profile->nodes.count;
    AUTO_FREE uint32_t *parents = xcalloc(count, sizeof *parents);
    AUTO_FREE uint32_t *keys = xcalloc(count, sizeof *keys);
    AUTO_FREE double *subtree_ns = xcalloc(count, sizeof *subtree_ns);
    for (size_t i = count - 1; i > 0; i--) {
        uint32_t row = view->row_of_function[nodes[i].function];
        parents[i] = nodes[i].parent;
        keys[i] = row == PROFILE_NONE ? 0 : view->rows.items[row].cycle;
        subtree_ns[i] += nodes[i].self.ns;
        subtree_ns[parents[i]] += subtree_ns[i];
    }
    AUTO_FREE bool *outermost = tree_outermost(parents, keys, count, view->cycle_count + 1);
    for (size_t i = 1; i < count; i++)
        if (outermost[i] && keys[i])
            view->cycles[keys[i]].total_ns += subtree_ns[i];
}

void view_find_cycles(struct view *view)
{
    number_cycles(view);
    view->cycles = xcalloc(view->cycle_count + 1, sizeof *view->cycles);
    list_members(view);
    if (view->cycle_count && view_has_stacks(view))
        measure_cycles(view);
    ARRAY_EACH (arc, view->arcs) {
        uint32_t number = view->rows.items[arc->callee].cycle;
        if (number && number == view->rows.items[arc->caller].cycle)
            view->cycles[number].inner_calls =
                profile_count_sum(view->cycles[number].inner_calls, arc->calls);
    }
}
