#include "analyzer/profile/slices.h"
#include "analyzer/profile/columns.h"

static uint64_t place_key(uint32_t thread, uint32_t node)
{
    return (uint64_t)thread << 32 | node;
}

struct cpu_index cpu_index_of(const struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    struct cpu_index index = {0};
    if (!builder->request->by_cpu)
        return index;
    index.next = xcalloc(process->moment_count, sizeof *index.next);
    index.periods = xcalloc(process->moment_count, sizeof *index.periods);
    for (uint32_t i = 0; i < process->moment_count; i++) {
        const struct gmon_moment *moment = &process->moments[i];
        uint32_t first = pair_map_intern(&index.first_by_key, place_key(moment->thread, moment->node),
                                         (uint32_t)moment->event, i);
        index.next[i] = first == i ? PROFILE_NONE : index.next[first];
        if (first != i)
            index.next[first] = i;
        index.periods[first] += (double)moment->period;
    }
    return index;
}

void slices_spread(struct builder *builder, struct cpu_index *index, struct gmon_moment key, uint32_t node,
                   uint32_t metric, struct cost cost)
{
    struct profile_slice place = {node, builder->threads[key.thread], -1};
    uint32_t first =
        pair_map_find(&index->first_by_key, place_key(key.thread, key.node), (uint32_t)key.event);
    if (first == PAIR_MAP_ABSENT || index->periods[first] == 0) {
        columns_charge(builder, place, metric, cost);
        return;
    }
    uint32_t at = pair_map_intern(&index->cost_by_chain, first, metric, index->costs.count);
    if (at == index->costs.count)
        ARRAY_PUSH(index->costs, (struct chain_cost){.first = first, .metric = metric, .place = place});
    cost_add(&index->costs.items[at].cost, cost);
}

void slices_finish(struct builder *builder, struct cpu_index *index)
{
    ARRAY_EACH (sum, index->costs) {
        for (uint32_t i = sum->first; i != PROFILE_NONE; i = index->next[i]) {
            const struct gmon_moment *moment = &builder->process->moments[i];
            sum->place.cpu = moment->cpu;
            columns_charge(builder, sum->place, sum->metric,
                           cost_share(sum->cost, (double)moment->period / index->periods[sum->first]));
        }
    }
    pair_map_free(&index->first_by_key);
    pair_map_free(&index->cost_by_chain);
    free(index->next);
    free(index->periods);
    free(index->costs.items);
}
