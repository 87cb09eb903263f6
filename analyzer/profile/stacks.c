#include "analyzer/profile/stacks.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/tail_calls.h"

// What has become of one of the process's nodes.
struct mapped {
    uint32_t node;
    bool is_needed, is_incomplete, is_hook;
};

static uint32_t push_frames(struct builder *builder, uint32_t node, struct span frames)
{
    for (uint32_t i = 0; i < frames.count; i++)
        node = builder_node(builder, node, builder->frames.items[frames.first + i]);
    return node;
}

static struct mapped map_node(struct builder *builder, const struct gmon_node *node, struct mapped parent)
{
    struct place place = node->kind == GMON_NODE_GAP
                             ? place_at(builder, PROFILE_NONE, 0)
                             : place_of(builder, node->address, node->kind == GMON_NODE_RETURN);
    struct mapped mapped = parent;
    mapped.is_incomplete |= !node->parent && node->kind == GMON_NODE_GAP;
    // Unless a signal handler has interrupted it, what runs under a hook is the hook's doing.
    mapped.is_hook =
        place.is_hook || (parent.is_hook && builder->process->nodes[node->parent].kind == GMON_NODE_RETURN);
    if (mapped.is_hook)
        return mapped;

    const struct gmon_node *call = &builder->process->nodes[node->parent];
    if (node->parent && call->kind == GMON_NODE_RETURN) {
        struct span hidden =
            tail_calls_between(builder, builder->modules[call->address.module], call->address.offset, place);
        mapped.node = push_frames(builder, mapped.node, hidden);
    }
    // A function that enters its own part has not called itself.
    const struct profile_node *above = &builder->profile->nodes.items[mapped.node];
    if (place.is_part && above->function == place_function(builder, place))
        mapped.node = above->parent;
    mapped.node = push_frames(builder, mapped.node, place.frames);
    return mapped;
}

static struct mapped *map_nodes(struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    struct mapped *map = xcalloc(process->node_count + 1, sizeof *map);
    map[process->ending_node].is_needed = true;
    for (size_t i = 0; i < process->sample_count; i++)
        map[process->samples[i].node].is_needed |= builder->wanted_threads[process->samples[i].thread];
    for (size_t i = process->node_count; i-- > 1;)
        map[process->nodes[i].parent].is_needed |= map[i].is_needed;

    for (size_t i = 1; i < process->node_count; i++)
        if (map[i].is_needed)
            map[i] = map_node(builder, &process->nodes[i], map[process->nodes[i].parent]);
    return map;
}

static struct profile_cost cost_of(const struct gmon_sample *sample)
{
    double ns = (double)sample->user_ns + (double)sample->system_ns;
    return (struct profile_cost){.ns = ns,
                                 .system_ns = (double)sample->system_ns,
                                 .samples = (double)sample->count,
                                 .square_ns = ns * ns / (double)MAX(sample->count, 1)};
}

struct stack_totals stacks_add_process(struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    AUTO_FREE struct mapped *map = map_nodes(builder);
    struct stack_totals totals = {.ending_node = map[process->ending_node].node};
    for (size_t i = 0; i < process->sample_count; i++) {
        const struct gmon_sample *sample = &process->samples[i];
        if (!builder->wanted_threads[sample->thread])
            continue;
        struct mapped leaf = map[sample->node];
        struct profile_cost cost = cost_of(sample);
        if (leaf.is_hook) {
            totals.hook_ns += cost.ns;
            continue;
        }
        if (!leaf.node)
            leaf.node = builder_node(builder, 0, (struct frame){.function = builder_unknown(builder)});
        builder_charge(builder, leaf.node, cost);
        builder->profile->samples = profile_count_sum(builder->profile->samples, sample->count);
        builder->incomplete_ns += leaf.is_incomplete ? cost.ns : 0;
        totals.ns += cost.ns;
    }
    return totals;
}
