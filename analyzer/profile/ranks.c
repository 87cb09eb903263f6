#include "analyzer/profile/ranks.h"
#include "analyzer/profile/tree.h"
#include "analyzer/util/pair_map.h"

// The part of the profile's tree that one rank touched, with nodes and functions numbered anew.
struct rank_tally {
    int32_t rank;
    struct pair_map local_node, local_function;
    ARRAY(uint32_t) parents, keys, functions;
    ARRAY(double) ns;
};

static void add_node(struct rank_tally *tally, uint32_t parent, uint32_t key)
{
    ARRAY_PUSH(tally->parents, parent);
    ARRAY_PUSH(tally->keys, key);
    ARRAY_PUSH(tally->ns, 0);
}

struct rank_tally *rank_begin(int32_t rank)
{
    struct rank_tally *tally = xcalloc(1, sizeof *tally);
    tally->rank = rank;
    pair_map_intern(&tally->local_node, 0, 0, 0);
    add_node(tally, 0, PROFILE_NONE);
    return tally;
}

void rank_visit(struct rank_tally *tally, uint32_t number, const struct profile_node *node)
{
    if (pair_map_intern(&tally->local_node, number, 0, tally->ns.count) != tally->ns.count)
        return;
    uint32_t key = pair_map_intern(&tally->local_function, node->function, 0, tally->functions.count);
    if (key == tally->functions.count)
        ARRAY_PUSH(tally->functions, node->function);
    add_node(tally, pair_map_find(&tally->local_node, node->parent, 0), key);
}

void rank_charge(struct rank_tally *tally, uint32_t number, double ns)
{
    tally->ns.items[pair_map_find(&tally->local_node, number, 0)] += ns;
}

static void spread_add(struct profile_spread *spread, int32_t rank, double ns)
{
    spread->min_ns = spread->ranks++ ? MIN(spread->min_ns, ns) : ns;
    spread->sum_ns += ns;
    if (ns > spread->max_ns) {
        spread->max_ns = ns;
        spread->max_rank = rank;
    }
}

static void free_tally(struct rank_tally *tally)
{
    pair_map_free(&tally->local_node);
    pair_map_free(&tally->local_function);
    free(tally->parents.items);
    free(tally->keys.items);
    free(tally->functions.items);
    free(tally->ns.items);
    free(tally);
}

void rank_end(struct rank_tally *tally, struct profile *profile)
{
    size_t count = tally->functions.count;
    const uint32_t *parents = tally->parents.items, *keys = tally->keys.items;
    double *ns = tally->ns.items;
    AUTO_FREE double *self = xcalloc(count, sizeof *self);
    AUTO_FREE double *total = xcalloc(count, sizeof *total);
    AUTO_FREE bool *outermost = tree_outermost(parents, keys, tally->ns.count, count);
    for (size_t node = 1; node < tally->ns.count; node++)
        self[keys[node]] += ns[node];
    for (size_t node = tally->ns.count - 1; node > 0; node--) {
        ns[parents[node]] += ns[node];
        if (outermost[node])
            total[keys[node]] += ns[node];
    }

    for (size_t key = 0; key < count; key++) {
        struct profile_function *function = &profile->functions.items[tally->functions.items[key]];
        spread_add(&function->rank_self, tally->rank, self[key]);
        spread_add(&function->rank_total, tally->rank, total[key]);
    }
    profile->rank_count++;
    free_tally(tally);
}

void ranks_finish(struct profile *profile)
{
    ARRAY_EACH (function, profile->functions)
        if (function->rank_total.ranks < profile->rank_count)
            function->rank_self.min_ns = function->rank_total.min_ns = 0;
}
