// Each function's time is shared among its callers by their numbers of calls, and so on up to the roots.
// Inside a cycle only the calls that lead further from its entrances are followed. The number of paths can be
// exponential, so those with next to no time join the function's largest.
#include "analyzer/view/guess.h"
#include "analyzer/view/draft.h"

static const double least_share = 1e-4;

// One path to a function.
struct path {
    uint32_t parent; // The node of the call, or 0.
    double share;    // Of the function's calls.
};

struct guessed_function {
    uint32_t rank; // From 1. Callers come before their callees.
    double calls, total_ns;
    struct view_range paths; // The largest first.
};

struct guess {
    const struct profile *profile;
    struct adjacency callees, callers, samples; // `edge` indexes `arcs`, or the profile's nodes less 1.
    ARRAY(const struct profile_arc *) arcs;
    struct guessed_function *functions;
    ARRAY(uint32_t) order;
    ARRAY(struct path) paths;
    ARRAY(struct profile_node) nodes;
    double least_ns;
};

static void index_profile(struct guess *guess)
{
    const struct profile *profile = guess->profile;
    ARRAY(struct edge) edges = {0};
    ARRAY_EACH (arc, profile->arcs)
        if (arc->caller != PROFILE_NONE && arc->calls) {
            ARRAY_PUSH(edges, (struct edge){arc->caller, arc->callee});
            ARRAY_PUSH(guess->arcs, arc);
        }
    guess->callees = adjacency_of(edges.items, edges.count, profile->functions.count);
    ARRAY_EACH (edge, edges)
        *edge = (struct edge){edge->to, edge->from};
    guess->callers = adjacency_of(edges.items, edges.count, profile->functions.count);

    edges.count = 0;
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        ARRAY_PUSH(edges, (struct edge){node->function, i});
        guess->functions[node->function].total_ns += node->self.ns;
        guess->least_ns += least_share * node->self.ns;
    }
    guess->samples = adjacency_of(edges.items, edges.count, profile->functions.count);
    free(edges.items);
}

static void give_rank(struct guess *guess, uint32_t function)
{
    if (guess->functions[function].rank)
        return;
    ARRAY_PUSH(guess->order, function);
    guess->functions[function].rank = guess->order.count;
}

static void rank_component(struct guess *guess, const struct components *components, uint32_t number)
{
    size_t start = guess->order.count;
    for (uint32_t i = components->first_member[number]; i < components->first_member[number + 1]; i++) {
        uint32_t member = components->members[i];
        for (uint32_t j = guess->callers.first[member]; j < guess->callers.first[member + 1]; j++)
            if (components->of_node[guess->callers.targets[j]] != number)
                give_rank(guess, member);
    }
    if (guess->order.count == start)
        give_rank(guess, components->members[components->first_member[number]]);
    for (size_t i = start; i < guess->order.count; i++) {
        uint32_t member = guess->order.items[i];
        for (uint32_t j = guess->callees.first[member]; j < guess->callees.first[member + 1]; j++)
            if (components->of_node[guess->callees.targets[j]] == number)
                give_rank(guess, guess->callees.targets[j]);
    }
}

// The arc at this place among the callers, or NULL if it leads back in a cycle.
static const struct profile_arc *arc_at(const struct guess *guess, uint32_t place)
{
    const struct profile_arc *arc = guess->arcs.items[guess->callers.edge[place]];
    return guess->functions[arc->caller].rank < guess->functions[arc->callee].rank ? arc : NULL;
}

static void rank_and_sum(struct guess *guess)
{
    struct components components = components_find(
        (struct digraph){guess->profile->functions.count, guess->callees.first, guess->callees.targets});
    for (uint32_t number = components.count; number-- > 0;)
        rank_component(guess, &components, number);
    components_free(&components);

    for (size_t i = guess->order.count; i-- > 0;) {
        uint32_t id = guess->order.items[i];
        struct guessed_function *function = &guess->functions[id];
        const struct profile_arc *arc;
        for (uint32_t j = guess->callers.first[id]; j < guess->callers.first[id + 1]; j++)
            if ((arc = arc_at(guess, j)))
                function->calls += (double)arc->calls;
        for (uint32_t j = guess->callers.first[id]; j < guess->callers.first[id + 1]; j++)
            if ((arc = arc_at(guess, j)))
                guess->functions[arc->caller].total_ns +=
                    function->total_ns * (double)arc->calls / function->calls;
    }
}

static void add_path(struct guess *guess, struct path to_caller, const struct profile_arc *arc)
{
    ARRAY_PUSH(guess->nodes, (struct profile_node){.parent = to_caller.parent,
                                                   .function = arc->caller,
                                                   .file = arc->file,
                                                   .line = arc->line,
                                                   .address = arc->address});
    double share = to_caller.share * (double)arc->calls / guess->functions[arc->callee].calls;
    ARRAY_PUSH(guess->paths, (struct path){guess->nodes.count - 1, share});
}

static int by_falling_share(const void *left, const void *right)
{
    const struct path *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->parent, b->parent);
}

static void find_paths(struct guess *guess, uint32_t id)
{
    struct guessed_function *function = &guess->functions[id];
    const struct profile_arc *busiest = NULL;
    size_t first = guess->paths.count;
    for (uint32_t i = guess->callers.first[id]; i < guess->callers.first[id + 1]; i++) {
        const struct profile_arc *arc = arc_at(guess, i);
        if (!arc)
            continue;
        if (!busiest || arc->calls > busiest->calls)
            busiest = arc;
        struct view_range paths = guess->functions[arc->caller].paths;
        double arc_ns = function->total_ns * (double)arc->calls / function->calls;
        for (uint32_t j = paths.first; j < paths.first + paths.count; j++) {
            if (arc_ns * guess->paths.items[j].share < guess->least_ns)
                break;
            add_path(guess, guess->paths.items[j], arc);
        }
    }
    if (!busiest) {
        function->paths = (struct view_range){0, 1};
        return;
    }
    if (guess->paths.count == first)
        add_path(guess, guess->paths.items[guess->functions[busiest->caller].paths.first], busiest);

    function->paths = (struct view_range){first, guess->paths.count - first};
    struct path *paths = &guess->paths.items[first];
    qsort(paths, function->paths.count, sizeof *paths, by_falling_share);
    paths[0].share = 1;
    for (uint32_t i = 1; i < function->paths.count; i++)
        paths[0].share -= paths[i].share;
}

// A classic file has no system time and no events.
static void scale(struct profile_cost *cost, double share)
{
    cost->ns *= share;
    cost->samples *= share;
    cost->square_ns *= share;
    for (int i = 0; i < PROFILE_BATCHES; i++)
        cost->batch_ns[i] *= (float)share;
}

static void add_samples(struct guess *guess, uint32_t id)
{
    struct view_range paths = guess->functions[id].paths;
    for (uint32_t i = guess->samples.first[id]; i < guess->samples.first[id + 1]; i++)
        for (uint32_t j = paths.first; j < paths.first + paths.count; j++) {
            struct path path = guess->paths.items[j];
            struct profile_node node = guess->profile->nodes.items[guess->samples.targets[i]];
            node.parent = path.parent;
            scale(&node.self, path.share);
            ARRAY_PUSH(guess->nodes, node);
        }
}

struct profile_node *guess_stacks(const struct profile *profile, size_t *count)
{
    AUTO_FREE struct guessed_function *functions = xcalloc(profile->functions.count, sizeof *functions);
    struct guess guess = {.profile = profile, .functions = functions};
    index_profile(&guess);
    rank_and_sum(&guess);
    ARRAY_PUSH(guess.nodes, profile->nodes.items[0]);
    ARRAY_PUSH(guess.paths, (struct path){0, 1}); // That of every function without callers.
    ARRAY_EACH (id, guess.order)
        if (functions[*id].total_ns > 0) {
            find_paths(&guess, *id);
            add_samples(&guess, *id);
        }
    adjacency_free(&guess.callees);
    adjacency_free(&guess.callers);
    adjacency_free(&guess.samples);
    free(guess.arcs.items);
    free(guess.order.items);
    free(guess.paths.items);
    *count = guess.nodes.count;
    return guess.nodes.items;
}
