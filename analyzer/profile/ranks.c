#include "analyzer/profile/ranks.h"
#include "analyzer/profile/builder.h"
#include "analyzer/profile/tree.h"
#include "analyzer/util/pair_map.h"

#include <inttypes.h>

// The part of the profile's tree that one rank touched, with nodes and functions numbered anew.
struct rank_tally {
    int32_t rank;
    struct pair_map local_node, local_function;
    ARRAY(uint32_t) parents, keys, functions;
    struct costs costs;
};

static void add_node(struct rank_tally *tally, uint32_t parent, uint32_t key)
{
    ARRAY_PUSH(tally->parents, parent);
    ARRAY_PUSH(tally->keys, key);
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
    if (pair_map_intern(&tally->local_node, number, 0, tally->keys.count) != tally->keys.count)
        return;
    uint32_t key = pair_map_intern(&tally->local_function, node->function, 0, tally->functions.count);
    if (key == tally->functions.count)
        ARRAY_PUSH(tally->functions, node->function);
    add_node(tally, pair_map_find(&tally->local_node, node->parent, 0), key);
}

void rank_charge(struct rank_tally *tally, uint32_t number, uint32_t metric, double amount)
{
    costs_add(&tally->costs, metric, pair_map_find(&tally->local_node, number, 0),
              (struct cost){.amount = amount});
}

static void spread_add(struct profile_spread *spread, int32_t rank, double amount)
{
    spread->min = spread->ranks++ ? MIN(spread->min, amount) : amount;
    spread->sum += amount;
    if (amount > spread->max) {
        spread->max = amount;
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
    costs_free(&tally->costs);
    free(tally);
}

void rank_end(struct rank_tally *tally, struct profile *profile)
{
    size_t count = tally->keys.count;
    struct costs self = costs_by_key(&tally->costs, tally->keys.items, count);
    struct costs subtrees = costs_of_subtrees(&tally->costs, tally->parents.items, count);
    struct costs total =
        tree_totals(&subtrees, tally->parents.items, tally->keys.items, count, tally->functions.count);
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
        for (size_t key = 0; key < tally->functions.count; key++) {
            uint32_t function = tally->functions.items[key];
            if (costs_amount(&total, metric, key) == 0)
                continue;
            while (profile->spreads[metric].count <= function)
                ARRAY_PUSH(profile->spreads[metric], (struct profile_spreads){0});
            struct profile_spreads *spreads = &profile->spreads[metric].items[function];
            spread_add(&spreads->self, tally->rank, costs_amount(&self, metric, key));
            spread_add(&spreads->total, tally->rank, costs_amount(&total, metric, key));
        }
    profile->rank_count++;
    costs_free(&self);
    costs_free(&subtrees);
    costs_free(&total);
    free_tally(tally);
}

void ranks_clear(struct profile *profile, uint32_t metric)
{
    profile->spreads[metric].count = 0;
}

struct profile_spreads profile_spreads_of(const struct profile *profile, uint32_t metric, uint32_t function)
{
    if (function >= profile->spreads[metric].count)
        return (struct profile_spreads){0};
    struct profile_spreads spreads = profile->spreads[metric].items[function];
    if (spreads.total.ranks < profile->rank_count)
        spreads.self.min = spreads.total.min = 0;
    return spreads;
}

struct appearance {
    uint32_t run;
    int32_t rank;
};

static int by_run_then_rank(const void *left, const void *right)
{
    const struct appearance *a = left, *b = right;
    return COMPARE(a->run, b->run) ?: COMPARE(a->rank, b->rank);
}

// The ranks below `size` that one run lacks, as in "2, 5 to 7". The caller frees it.
static char *list_missing(const struct appearance *seen, size_t count, int64_t size, int64_t *missing)
{
    enum { MOST_GAPS = 8 };
    char *text = xstrdup("");
    int64_t next = 0;
    for (size_t i = 0, gaps = 0; i <= count; i++) {
        int64_t end = i < count ? seen[i].rank : size;
        if (end > next && gaps++ <= MOST_GAPS) {
            AUTO_FREE char *gap = gaps > MOST_GAPS  ? xstrdup("...")
                                  : end == next + 1 ? xasprintf("%" PRId64, next)
                                                    : xasprintf("%" PRId64 " to %" PRId64, next, end - 1);
            text = reconcat(text, text, *text ? ", " : "", gap, NULL);
        }
        *missing += MAX(end - next, 0);
        next = end + 1;
    }
    return text;
}

void ranks_warn_of_gaps(struct builder *builder)
{
    struct profile *profile = builder->profile;
    ARRAY(struct appearance) seen = {0};
    int64_t size = 0;
    bool has_several = false;
    ARRAY_EACH (process, profile->processes)
        if (process->rank >= 0) {
            ARRAY_PUSH(seen, (struct appearance){process->run, process->rank});
            size = MAX(size, MAX((int64_t)process->rank + 1, (int64_t)process->rank_count));
            has_several |= process->rank != seen.items[0].rank;
        }
    ARRAY_SORT(seen, by_run_then_rank);
    // One rank alone, or those that a thread or a process selects, are what the user asked for.
    bool wants_all = has_several && !builder->request->thread && !builder->request->process;
    int64_t missing = 0;
    for (size_t first = 0, end = 0; wants_all && first < seen.count && !missing; first = end) {
        while (end < seen.count && seen.items[end].run == seen.items[first].run)
            end++;
        AUTO_FREE char *list = list_missing(&seen.items[first], end - first, size, &missing);
        if (!missing)
            continue;
        profile->gaps |= PROFILE_LOST_PROCESS;
        builder_warn(builder,
                     "%s %s of 0 to %" PRId64
                     " %s missing%s, so sums are too low. A rank leaves no file if it is "
                     "killed at once, or writes to its own node's disk. Name the files of all ranks.",
                     missing == 1 ? "Rank" : "Ranks", list, size - 1, missing == 1 ? "is" : "are",
                     profile->runs.count > 1 ? " from a run" : "");
    }
    free(seen.items);
}
