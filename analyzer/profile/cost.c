#include "analyzer/profile/cost.h"
#include "analyzer/util/memory.h"

struct sampling {
    double samples, squares;
};

struct cost_column {
    size_t count, capacity;
    double *amounts;
    struct sampling *sampling;      // NULL while nothing was sampled.
    float (*batches)[COST_BATCHES]; // NULL while all is in the first batch.
};

struct cost cost_of_samples(double amount, double samples)
{
    return (struct cost){
        .amount = amount, .samples = samples, .squares = samples > 0 ? amount * amount / samples : 0};
}

void cost_add(struct cost *sum, struct cost part)
{
    sum->amount += part.amount;
    sum->samples += part.samples;
    sum->squares += part.squares;
    for (int i = 0; i < COST_BATCHES; i++)
        sum->batches[i] += part.batches[i];
}

struct cost cost_share(struct cost cost, double share)
{
    cost.amount *= share;
    cost.samples *= share;
    cost.squares *= share;
    for (int i = 0; i < COST_BATCHES; i++)
        cost.batches[i] *= (float)share;
    return cost;
}

static bool has_item(const struct costs *costs, uint32_t metric, size_t item)
{
    return metric < costs->column_count && item < costs->columns[metric].count;
}

double costs_amount(const struct costs *costs, uint32_t metric, size_t item)
{
    return has_item(costs, metric, item) ? costs->columns[metric].amounts[item] : 0;
}

struct cost costs_at(const struct costs *costs, uint32_t metric, size_t item)
{
    if (!has_item(costs, metric, item))
        return (struct cost){0};
    const struct cost_column *column = &costs->columns[metric];
    struct sampling sampling = column->sampling ? column->sampling[item] : (struct sampling){0};
    double amount = column->amounts[item];
    struct cost cost = {amount, sampling.samples, sampling.squares, {(float)amount}};
    if (column->batches)
        memcpy(cost.batches, column->batches[item], sizeof cost.batches);
    return cost;
}

static bool has_cost(const struct cost_column *column, size_t item)
{
    return item < column->count &&
           (column->amounts[item] > 0 || (column->sampling && column->sampling[item].samples > 0));
}

bool costs_any(const struct costs *costs, size_t item)
{
    for (uint32_t metric = 0; metric < costs->column_count; metric++)
        if (has_cost(&costs->columns[metric], item))
            return true;
    return false;
}

// Frees `items`. New memory from calloc costs nothing until it is written to.
static void *enlarged(void *items, size_t count, size_t capacity, size_t item_size)
{
    void *larger = xcalloc(capacity, item_size);
    if (count)
        memcpy(larger, items, count * item_size);
    free(items);
    return larger;
}

static struct cost_column *column_with_room(struct costs *costs, uint32_t metric, size_t item)
{
    if (metric >= costs->column_count) {
        costs->columns = enlarged(costs->columns, costs->column_count, metric + 1, sizeof *costs->columns);
        costs->column_count = metric + 1;
    }
    struct cost_column *column = &costs->columns[metric];
    if (item >= column->capacity) {
        size_t count = column->count, capacity = column->capacity = MAX(2 * column->capacity, item + 1);
        column->amounts = enlarged(column->amounts, count, capacity, sizeof *column->amounts);
        if (column->sampling)
            column->sampling = enlarged(column->sampling, count, capacity, sizeof *column->sampling);
        if (column->batches)
            column->batches = enlarged(column->batches, count, capacity, sizeof *column->batches);
    }
    column->count = MAX(column->count, item + 1);
    return column;
}

static void keep_sampling(struct cost_column *column)
{
    if (!column->sampling)
        column->sampling = xcalloc(column->capacity, sizeof *column->sampling);
}

static void keep_batches(struct cost_column *column)
{
    if (column->batches)
        return;
    column->batches = xcalloc(column->capacity, sizeof *column->batches);
    for (size_t i = 0; i < column->count; i++)
        column->batches[i][0] = (float)column->amounts[i];
}

void costs_add(struct costs *costs, uint32_t metric, size_t item, struct cost cost)
{
    if (cost.amount == 0 && cost.samples == 0)
        return;
    struct cost_column *column = column_with_room(costs, metric, item);
    for (int i = 1; i < COST_BATCHES; i++)
        if (cost.batches[i] != 0)
            keep_batches(column);
    for (int i = 0; column->batches && i < COST_BATCHES; i++)
        column->batches[item][i] += cost.batches[i];
    if (cost.samples > 0) {
        keep_sampling(column);
        column->sampling[item].samples += cost.samples;
        column->sampling[item].squares += cost.squares;
    }
    column->amounts[item] += cost.amount;
}

void costs_clear(struct costs *costs, uint32_t metric)
{
    if (metric >= costs->column_count)
        return;
    struct cost_column *column = &costs->columns[metric];
    free(column->amounts);
    free(column->sampling);
    free(column->batches);
    *column = (struct cost_column){0};
}

void costs_free(struct costs *costs)
{
    for (uint32_t metric = 0; metric < costs->column_count; metric++)
        costs_clear(costs, metric);
    free(costs->columns);
    *costs = (struct costs){0};
}

void costs_add_share(struct costs *to, size_t to_item, const struct costs *from, size_t item, double share)
{
    for (uint32_t metric = 0; metric < from->column_count; metric++)
        costs_add(to, metric, to_item, cost_share(costs_at(from, metric, item), share));
}

struct costs costs_by_key(const struct costs *costs, const uint32_t *keys, size_t count)
{
    struct costs sums = {0};
    for (uint32_t metric = 0; metric < costs->column_count; metric++)
        for (size_t i = 0; i < MIN(count, costs->columns[metric].count); i++)
            if (keys[i] != UINT32_MAX && has_cost(&costs->columns[metric], i))
                costs_add(&sums, metric, keys[i], costs_at(costs, metric, i));
    return sums;
}

void costs_regroup(struct costs *costs, const uint32_t *keys, size_t count)
{
    struct costs sums = costs_by_key(costs, keys, count);
    costs_free(costs);
    *costs = sums;
}

struct costs costs_copy(const struct costs *costs, size_t count)
{
    struct costs copy = {0};
    for (size_t i = count; i-- > 0;)
        costs_add_share(&copy, i, costs, i, 1);
    return copy;
}

struct costs costs_of_subtrees(const struct costs *costs, const uint32_t *parents, size_t count)
{
    struct costs sums = {0};
    for (uint32_t metric = 0; metric < costs->column_count; metric++)
        for (size_t i = MIN(count, costs->columns[metric].count); i-- > 0;) {
            costs_add(&sums, metric, i, costs_at(costs, metric, i));
            if (i)
                costs_add(&sums, metric, parents[i], costs_at(&sums, metric, i));
        }
    return sums;
}
