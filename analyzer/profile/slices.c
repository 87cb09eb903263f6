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
    index.charged = xcalloc(process->moment_count, sizeof *index.charged);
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

void cpu_index_free(struct cpu_index *index)
{
    pair_map_free(&index->first_by_key);
    free(index->next);
    free(index->periods);
    free(index->charged);
}

void slices_spread(struct builder *builder, struct cpu_index *index, struct gmon_moment key, uint32_t node,
                   uint32_t metric, struct cost cost)
{
    struct profile_slice place = {node, builder->threads[key.thread], -1};
    uint32_t first =
        pair_map_find(&index->first_by_key, place_key(key.thread, key.node), (uint32_t)key.event);
    if (first == PAIR_MAP_ABSENT || index->periods[first] == 0 || index->charged[first] & 1U << metric) {
        columns_charge(builder, place, metric, cost);
        return;
    }
    for (uint32_t i = first; i != PROFILE_NONE; i = index->next[i]) {
        const struct gmon_moment *moment = &builder->process->moments[i];
        place.cpu = moment->cpu;
        columns_charge(builder, place, metric,
                       cost_share(cost, (double)moment->period / index->periods[first]));
    }
    index->charged[first] |= 1U << metric;
}
