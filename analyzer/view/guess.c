// A stack cannot treat a cycle as one, so each function gets a level of its own: inside a cycle, only the
// calls that lead further from its entrances are followed. The number of paths can be exponential, so those
// with next to no cost join the function's largest.
#include "analyzer/view/guess.h"
#include "analyzer/view/sharing.h"
#include "analyzer/view/view.h"

static const double least_share = 1e-4;

// One path to a function.
struct path {
    uint32_t parent; // The node of the call, or 0.
    double share;    // Of the function's calls.
};

struct guess {
    const struct profile *profile;
    struct call_graph graph;
    struct sharing sharing;
    uint32_t *level_of;
    ARRAY(uint32_t) order;       // The functions by falling level: callers before their callees.
    struct view_range *paths_of; // For each function; the largest first.
    ARRAY(struct path) paths;
    ARRAY(struct profile_node) nodes;
    double least_amount;
};

static void give_level(struct guess *guess, uint32_t function)
{
    if (guess->level_of[function] != PROFILE_NONE)
        return;
    ARRAY_PUSH(guess->order, function);
    guess->level_of[function] = guess->profile->functions.count - guess->order.count;
}

// Breadth first from the members that are called from outside.
static void give_levels(struct guess *guess, uint32_t cycle)
{
    const struct components *cycles = &guess->graph.cycles;
    const struct adjacency *callers = &guess->graph.callers, *callees = &guess->graph.callees;
    size_t start = guess->order.count;
    for (uint32_t i = cycles->first_member[cycle]; i < cycles->first_member[cycle + 1]; i++) {
        uint32_t member = cycles->members[i];
        for (uint32_t j = callers->first[member]; j < callers->first[member + 1]; j++)
            if (cycles->of_node[callers->targets[j]] != cycle)
                give_level(guess, member);
    }
    if (guess->order.count == start)
        give_level(guess, cycles->members[cycles->first_member[cycle]]);
    for (size_t i = start; i < guess->order.count; i++) {
        uint32_t member = guess->order.items[i];
        for (uint32_t j = callees->first[member]; j < callees->first[member + 1]; j++)
            if (cycles->of_node[callees->targets[j]] == cycle)
                give_level(guess, callees->targets[j]);
    }
}

static void add_path(struct guess *guess, struct path to_caller, const struct profile_arc *arc)
{
    ARRAY_PUSH(guess->nodes, (struct profile_node){to_caller.parent, arc->caller, arc->file, arc->line,
                                                   .address = arc->address});
    double share = to_caller.share * sharing_share(&guess->sharing, arc->caller, arc->callee, arc->calls);
    ARRAY_PUSH(guess->paths, (struct path){guess->nodes.count - 1, share});
}

static int by_falling_share(const void *left, const void *right)
{
    const struct path *a = left, *b = right;
    return COMPARE(b->share, a->share) ?: COMPARE(a->parent, b->parent);
}

static struct view_range find_paths(struct guess *guess, uint32_t function, double total)
{
    const struct adjacency *callers = &guess->graph.callers;
    const struct profile_arc *busiest = NULL;
    size_t first = guess->paths.count;
    for (uint32_t i = callers->first[function]; i < callers->first[function + 1]; i++) {
        const struct profile_arc *arc = guess->graph.arcs.items[callers->edge[i]];
        double amount = total * sharing_share(&guess->sharing, arc->caller, function, arc->calls);
        if (amount == 0)
            continue;
        if (!busiest || arc->calls > busiest->calls)
            busiest = arc;
        struct view_range paths = guess->paths_of[arc->caller];
        for (uint32_t j = paths.first; j < paths.first + paths.count; j++) {
            if (amount * guess->paths.items[j].share < guess->least_amount)
                break;
            add_path(guess, guess->paths.items[j], arc);
        }
    }
    if (!busiest)
        return (struct view_range){0, 1};
    if (guess->paths.count == first)
        add_path(guess, guess->paths.items[guess->paths_of[busiest->caller].first], busiest);

    size_t count = guess->paths.count - first;
    struct path *paths = &guess->paths.items[first];
    qsort(paths, count, sizeof *paths, by_falling_share);
    paths[0].share = 1;
    for (size_t i = 1; i < count; i++)
        paths[0].share -= paths[i].share;
    return (struct view_range){first, count};
}

// Copies each of the profile's nodes to the end of every path to its function.
static struct costs add_leaves(struct guess *guess)
{
    const struct profile *profile = guess->profile;
    struct costs costs = {0};
    for (size_t i = 1; i < profile->nodes.count; i++) {
        struct profile_node node = profile->nodes.items[i];
        struct view_range paths = guess->paths_of[node.function];
        for (uint32_t j = paths.first; j < paths.first + paths.count; j++) {
            node.parent = guess->paths.items[j].parent;
            costs_add_share(&costs, guess->nodes.count, &profile->costs, i, guess->paths.items[j].share);
            ARRAY_PUSH(guess->nodes, node);
        }
    }
    return costs;
}

struct guessed guess_stacks(const struct profile *profile, const struct metric *metric)
{
    AUTO_FREE uint32_t *level_of = absent_indexes(profile->functions.count);
    AUTO_FREE struct view_range *paths_of = xcalloc(profile->functions.count, sizeof *paths_of);
    struct guess guess = {profile, call_graph_create(profile), .level_of = level_of, .paths_of = paths_of,
                          .least_amount = least_share * metric->whole.amount};
    for (uint32_t cycle = guess.graph.cycles.count; cycle-- > 0;)
        give_levels(&guess, cycle);
    guess.sharing = sharing_create(profile, &guess.graph, level_of, metric->index);
    ARRAY_PUSH(guess.nodes, profile->nodes.items[0]);
    ARRAY_PUSH(guess.paths, (struct path){0, 1}); // That of every function without callers.
    ARRAY_EACH (function, guess.order)
        paths_of[*function] = find_paths(&guess, *function, guess.sharing.totals[level_of[*function]].amount);
    struct costs costs = add_leaves(&guess);
    sharing_free(&guess.sharing);
    call_graph_free(&guess.graph);
    free(guess.order.items);
    free(guess.paths.items);
    return (struct guessed){guess.nodes.items, guess.nodes.count, costs};
}
