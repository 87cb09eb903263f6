#include "analyzer/view/sharing.h"

struct call_graph call_graph_create(const struct profile *profile)
{
    size_t count = profile->functions.count;
    struct call_graph graph = {0};
    ARRAY(struct edge) edges = {0};
    ARRAY_EACH (arc, profile->arcs)
        if (arc->caller != PROFILE_NONE && arc->calls) {
            ARRAY_PUSH(edges, (struct edge){arc->caller, arc->callee});
            ARRAY_PUSH(graph.arcs, arc);
        }
    ARRAY_EACH (arc, profile->inlinings) {
        ARRAY_PUSH(edges, (struct edge){arc->caller, arc->callee});
        ARRAY_PUSH(graph.arcs, arc);
    }
    graph.callees = adjacency_of(edges.items, edges.count, count);
    ARRAY_EACH (edge, edges)
        *edge = (struct edge){edge->to, edge->from};
    graph.callers = adjacency_of(edges.items, edges.count, count);
    graph.cycles = components_find((struct digraph){count, graph.callees.first, graph.callees.targets});
    free(edges.items);
    return graph;
}

void call_graph_free(struct call_graph *graph)
{
    free(graph->arcs.items);
    adjacency_free(&graph->callees);
    adjacency_free(&graph->callers);
    components_free(&graph->cycles);
}

double sharing_share(const struct sharing *sharing, uint32_t caller, uint32_t callee, uint64_t calls)
{
    uint32_t level = sharing->level_of[callee];
    bool has_share = sharing->level_of[caller] > level && sharing->calls[level] > 0;
    return has_share ? MIN((double)calls / sharing->calls[level], 1) : 0;
}

struct sharing sharing_create(const struct profile *profile, const struct call_graph *graph,
                              const uint32_t *level_of, uint32_t metric)
{
    size_t levels = profile->functions.count;
    struct sharing sharing = {level_of, .calls = xcalloc(levels, sizeof *sharing.calls),
                              .totals = xcalloc(levels, sizeof *sharing.totals)};
    AUTO_FREE struct edge *edges = xcalloc(graph->arcs.count, sizeof *edges);
    for (size_t i = 0; i < graph->arcs.count; i++) {
        const struct profile_arc *arc = graph->arcs.items[i];
        edges[i] = (struct edge){level_of[arc->caller], level_of[arc->callee]};
        if (edges[i].from > edges[i].to)
            sharing.calls[edges[i].to] += (double)arc->calls;
    }
    sharing.arcs = adjacency_of(edges, graph->arcs.count, levels);
    for (size_t i = 1; i < profile->nodes.count; i++)
        cost_add(&sharing.totals[level_of[profile->nodes.items[i].function]],
                 costs_at(&profile->costs, metric, i));
    // The arcs are now by rising level, so each callee's total is complete before it is shared.
    for (size_t i = 0; i < graph->arcs.count; i++) {
        const struct profile_arc *arc = graph->arcs.items[sharing.arcs.edge[i]];
        double share = sharing_share(&sharing, arc->caller, arc->callee, arc->calls);
        cost_add(&sharing.totals[level_of[arc->caller]],
                 cost_share(sharing.totals[level_of[arc->callee]], share));
    }
    return sharing;
}

void sharing_free(struct sharing *sharing)
{
    adjacency_free(&sharing->arcs);
    free(sharing->calls);
    free(sharing->totals);
}
