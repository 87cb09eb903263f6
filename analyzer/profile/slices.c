#include "analyzer/profile/slices.h"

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

void cpu_index_free(struct cpu_index *index)
{
    pair_map_free(&index->first_by_key);
    free(index->next);
    free(index->periods);
}

void slices_charge(struct builder *builder, struct profile_slice slice)
{
    struct profile *profile = builder->profile;
    builder_charge(builder, slice.node, slice.cost);
    if (!builder->request->by_thread && !builder->request->by_cpu && !profile->waiting)
        return;
    slice.cost.batch_ns[builder->runs.batch] = (float)slice.cost.ns;
    uint32_t index = pair_map_intern(&builder->slice_by_place, place_key(slice.thread, slice.node),
                                     (uint32_t)slice.cpu, profile->slices.count);
    if (index == profile->slices.count)
        ARRAY_PUSH(profile->slices, slice);
    else
        profile_cost_add(&profile->slices.items[index].cost, &slice.cost);
}

static struct profile_cost part_of(struct profile_cost cost, double share)
{
    cost.ns *= share;
    cost.system_ns *= share;
    cost.samples *= share;
    cost.square_ns *= share;
    for (int i = 0; i < PROFILE_EVENT_LIMIT; i++)
        cost.events[i] *= share;
    return cost;
}

void slices_spread(struct builder *builder, struct cpu_index *index, struct gmon_moment key,
                   struct profile_slice slice)
{
    uint32_t first =
        pair_map_find(&index->first_by_key, place_key(key.thread, key.node), (uint32_t)key.event);
    if (first == PAIR_MAP_ABSENT || index->periods[first] == 0) {
        slices_charge(builder, slice);
        return;
    }
    for (uint32_t i = first; i != PROFILE_NONE; i = index->next[i]) {
        const struct gmon_moment *moment = &builder->process->moments[i];
        struct profile_cost part = part_of(slice.cost, (double)moment->period / index->periods[first]);
        slices_charge(builder, (struct profile_slice){slice.node, slice.thread, moment->cpu, part});
    }
    // A file that repeats the key must not make this quadratic.
    index->periods[first] = 0;
}
