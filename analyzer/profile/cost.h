// cost.h: an amount of one metric with what is known of its error, and tables of such amounts.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Runs are grouped, in their order, into this many batches; up to that number each has its own. Every cost
// keeps its amount by batch, so any sum of costs still shows how it varies from run to run.
enum { COST_BATCHES = 10 };

struct cost {
    double amount;  // In the metric's unit.
    double samples; // 0 unless it was sampled.
    double squares; // The sum of the samples' squared weights, from which their error follows.
    float batches[COST_BATCHES];
};

// The amount, as `samples` samples of equal weight. With none it has no sampling error.
struct cost cost_of_samples(double amount, double samples);
void cost_add(struct cost *sum, struct cost part);
struct cost cost_share(struct cost cost, double share);

// The costs of some items, such as the nodes of a tree, with a column for each metric. A column takes memory
// only for what was added to it: nothing if it is all zero, no errors unless it has samples, and no batches
// unless it has several runs. A zeroed table is all zero, and grows as needed.
struct costs {
    struct cost_column *columns;
    uint32_t column_count;
};

struct cost costs_at(const struct costs *costs, uint32_t metric, size_t item);
double costs_amount(const struct costs *costs, uint32_t metric, size_t item);
bool costs_any(const struct costs *costs, size_t item); // Whether it has a cost in any metric.
void costs_add(struct costs *costs, uint32_t metric, size_t item, struct cost cost);
void costs_clear(struct costs *costs, uint32_t metric);
void costs_free(struct costs *costs);

// The rest work on all metrics at once. The caller frees a table that they return.

void costs_add_share(struct costs *to, size_t to_item, const struct costs *from, size_t item, double share);
// Item k of the result is the sum of the items i with keys[i] == k. A key of UINT32_MAX leaves an item out.
struct costs costs_by_key(const struct costs *costs, const uint32_t *keys, size_t count);
// The same, in place.
void costs_regroup(struct costs *costs, const uint32_t *keys, size_t count);
struct costs costs_copy(const struct costs *costs, size_t count);
// The items are the nodes of a tree, with parents[i] < i. Each gets the sum over itself and its descendants.
struct costs costs_of_subtrees(const struct costs *costs, const uint32_t *parents, size_t count);
