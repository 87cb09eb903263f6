// --focus and --ignore. A sample is kept or not by its stack. Calls are counted by arc and have no stack, so
// a count is kept only where the call graph shows that all of its calls are inside the selection.
#include "analyzer/util/adjacency.h"
#include "analyzer/view/derived.h"

// What the stacks that reach something may be like; one, both or, if it never ran, neither.
enum { WITHOUT_MATCH = 1, WITH_MATCH = 2, EITHER = WITHOUT_MATCH | WITH_MATCH };

enum verdict { INSIDE, UNSURE, OUTSIDE };

struct filter {
    bool *matches; // For each function.
    uint8_t *reach;
    uint8_t wanted;
    bool has_region; // The call graph does not show which calls are made inside one.
};

// The callers of a function are its counted ones, or else those that the stacks show.
static struct adjacency call_graph(const struct profile *profile, uint8_t *entered)
{
    ARRAY(struct edge) edges = {0};
    AUTO_FREE bool *has_caller = xcalloc(profile->functions.count, sizeof *has_caller);
    ARRAY_EACH (arc, profile->arcs) {
        has_caller[arc->callee] = true;
        if (arc->caller == PROFILE_NONE)
            entered[arc->callee] = WITHOUT_MATCH;
        else
            ARRAY_PUSH(edges, (struct edge){arc->caller, arc->callee});
    }
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_node *parent = &profile->nodes.items[node->parent];
        if (profile->functions.items[node->function].calls_exact)
            continue;
        has_caller[node->function] = true;
        if (node->parent)
            ARRAY_PUSH(edges, (struct edge){parent->function, node->function});
        else
            entered[node->function] = WITHOUT_MATCH;
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        if (!has_caller[i])
            entered[i] = EITHER;
    struct adjacency graph = adjacency_of(edges.items, edges.count, profile->functions.count);
    free(edges.items);
    return graph;
}

static void spread_reach(const struct profile *profile, struct filter *filter)
{
    struct adjacency graph = call_graph(profile, filter->reach);
    ARRAY(uint32_t) pending = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        if (filter->matches[i])
            filter->reach[i] = WITH_MATCH;
        filter->has_region |= filter->matches[i] && profile->functions.items[i].kind == PROFILE_REGION;
        if (filter->reach[i])
            ARRAY_PUSH(pending, i);
    }
    while (pending.count) {
        uint32_t caller = pending.items[--pending.count];
        for (uint32_t i = graph.first[caller]; i < graph.first[caller + 1]; i++) {
            uint32_t callee = graph.targets[i];
            if (!filter->matches[callee] && (filter->reach[caller] & ~filter->reach[callee])) {
                filter->reach[callee] |= filter->reach[caller];
                ARRAY_PUSH(pending, callee);
            }
        }
    }
    free(pending.items);
    adjacency_free(&graph);
}

static struct filter filter_create(const struct profile *profile, struct view_patterns patterns,
                                   uint8_t wanted)
{
    struct filter filter = {xcalloc(profile->functions.count, sizeof(bool)),
                            xcalloc(profile->functions.count, 1), patterns.count ? wanted : EITHER, false};
    struct error ignored;
    for (size_t i = 0; i < patterns.count; i++)
        (void)!view_match(profile, patterns.items[i], filter.matches, &ignored);
    spread_reach(profile, &filter);
    return filter;
}

static enum verdict judge(const struct filter *filter, const struct profile_arc *arc)
{
    uint8_t reach = filter->matches[arc->callee]  ? WITH_MATCH
                    : filter->has_region          ? EITHER
                    : arc->caller == PROFILE_NONE ? WITHOUT_MATCH
                    : filter->reach[arc->caller]  ? filter->reach[arc->caller]
                                                  : EITHER;
    return !(reach & ~filter->wanted) ? INSIDE : reach & filter->wanted ? UNSURE : OUTSIDE;
}

static void filter_calls(struct profile *profile, const struct filter filters[2])
{
    AUTO_FREE bool *is_unsure = xcalloc(profile->functions.count, sizeof *is_unsure);
    ARRAY_EACH (arc, profile->arcs) {
        enum verdict verdict = MAX(judge(&filters[0], arc), judge(&filters[1], arc));
        is_unsure[arc->callee] |= verdict == UNSURE;
        if (verdict != INSIDE)
            arc->calls = 0;
    }
    ARRAY_EACH (function, profile->functions)
        function->calls = 0;
    size_t kept = 0;
    ARRAY_EACH (arc, profile->arcs) {
        if (!arc->calls || is_unsure[arc->callee])
            continue;
        struct profile_function *callee = &profile->functions.items[arc->callee];
        callee->calls = profile_count_sum(callee->calls, arc->calls);
        profile->arcs.items[kept++] = *arc;
    }
    profile->arcs.count = kept;
    ARRAY_EACH (function, profile->functions)
        if (!function->calls)
            function->counted = function->calls_exact = false;
}

static void filter_samples(struct profile *profile, const struct filter filters[2])
{
    AUTO_FREE bool *has_match = xcalloc(profile->nodes.count, sizeof *has_match);
    AUTO_FREE uint32_t *kept_nodes = xcalloc(profile->nodes.count, sizeof *kept_nodes);
    for (uint32_t i = 1; i < profile->nodes.count; i++)
        kept_nodes[i] = i;
    for (const struct filter *filter = filters; filter < filters + 2; filter++)
        for (size_t i = 1; i < profile->nodes.count; i++) {
            const struct profile_node *node = &profile->nodes.items[i];
            has_match[i] = has_match[node->parent] || filter->matches[node->function];
            if (!(filter->wanted & (has_match[i] ? WITH_MATCH : WITHOUT_MATCH)))
                kept_nodes[i] = PROFILE_NONE;
        }
    costs_regroup(&profile->costs, kept_nodes, profile->nodes.count);
    AUTO_FREE uint32_t *kept_slices = xcalloc(profile->slices.count, sizeof *kept_slices);
    for (uint32_t i = 0; i < profile->slices.count; i++)
        kept_slices[i] = kept_nodes[profile->slices.items[i].node] == PROFILE_NONE ? PROFILE_NONE : i;
    costs_regroup(&profile->slice_costs, kept_slices, profile->slices.count);
}

void derived_filter(struct derived *derived, const struct view_narrowing *narrowing)
{
    struct profile *profile = &derived->profile;
    struct filter filters[2] = {filter_create(profile, narrowing->focus, WITH_MATCH),
                                filter_create(profile, narrowing->ignore, WITHOUT_MATCH)};
    filter_samples(profile, filters);
    filter_calls(profile, filters);
    for (int i = 0; i < 2; i++) {
        free(filters[i].matches);
        free(filters[i].reach);
    }
}
