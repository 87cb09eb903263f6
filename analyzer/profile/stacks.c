#include "analyzer/profile/stacks.h"
#include "analyzer/profile/events.h"
#include "analyzer/profile/heap.h"
#include "analyzer/profile/locks.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/regions.h"
#include "analyzer/profile/slices.h"
#include "analyzer/profile/spinning.h"
#include "analyzer/profile/tail_calls.h"
#include "analyzer/profile/timeline.h"

// What has become of one of the process's nodes.
struct mapped {
    uint32_t node;
    bool is_needed, is_incomplete, is_hook;
    struct spinning spinning;
};

static uint32_t push_frames(struct builder *builder, uint32_t node, struct span frames)
{
    for (uint32_t i = 0; i < frames.count; i++)
        node = builder_node(builder, node, builder->frames.items[frames.first + i]);
    return node;
}

static struct mapped map_node(struct builder *builder, const struct gmon_node *node, struct mapped parent)
{
    if (node->kind == GMON_NODE_REGION) {
        uint32_t region = regions_function(builder, node->address.offset);
        parent.node = builder_node(builder, parent.node, (struct frame){.function = region});
        return parent;
    }
    struct place place = node->kind == GMON_NODE_GAP
                             ? place_at(builder, PROFILE_NONE, 0)
                             : place_of(builder, node->address, node->kind == GMON_NODE_RETURN);
    struct mapped mapped = parent;
    bool is_outermost = !node->parent || builder->process->nodes[node->parent].kind == GMON_NODE_REGION;
    mapped.is_incomplete |= is_outermost && node->kind == GMON_NODE_GAP;
    // A walk by frame pointers cannot tell the base of a stack from a break in it.
    const struct gmon_node *above_node = &builder->process->nodes[node->parent];
    if (node->parent && above_node->kind == GMON_NODE_GAP && !above_node->parent && place.symbol &&
        name_is_stack_base(place.symbol->name))
        mapped = (struct mapped){0};
    // Unless a signal handler has interrupted it, what runs under a hook is the hook's doing.
    bool is_called = builder->process->nodes[node->parent].kind == GMON_NODE_RETURN ||
                     builder->process->flags & GMON_PROCESS_SIMULATED;
    mapped.is_hook = place.is_hook || (parent.is_hook && is_called);
    if (mapped.is_hook)
        return mapped;

    const struct gmon_node *call = &builder->process->nodes[node->parent];
    if (node->parent && call->kind == GMON_NODE_RETURN) {
        struct span hidden =
            tail_calls_between(builder, builder->modules[call->address.module], call->address.offset, place);
        mapped.node = push_frames(builder, mapped.node, hidden);
    }
    // A function that enters its own part, or passes its call on, has not called itself.
    const struct profile_node *above = &builder->profile->nodes.items[mapped.node];
    if (above->function == place_function(builder, place) &&
        (place.is_part || (call->kind == GMON_NODE_RETURN &&
                           place_is_passed_call(builder, builder->modules[call->address.module],
                                                call->address.offset, place))))
        mapped.node = above->parent;
    mapped.node = push_frames(builder, mapped.node, place.frames);
    mapped.spinning = spinning_step(builder, parent.spinning, mapped.node, place, node->address.offset,
                                    node->kind == GMON_NODE_INSTRUCTION);
    return mapped;
}

// A wanted thread may have waited for any other.
static bool is_wanted_use(const struct builder *builder, const struct gmon_lock_use *use)
{
    return builder->wanted_threads[use->thread] || use->role == GMON_LOCK_HELD;
}

static struct mapped *map_nodes(struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    struct mapped *map = xcalloc(process->node_count + 1, sizeof *map);
    map[process->ending_node].is_needed = true;
    for (size_t i = 0; i < process->sample_count; i++)
        map[process->samples[i].node].is_needed |= builder->wanted_threads[process->samples[i].thread];
    for (size_t i = 0; i < process->count_count; i++)
        map[process->counts[i].node].is_needed |= builder->wanted_threads[process->counts[i].thread];
    for (size_t i = 0; i < process->heap_level_count; i++)
        map[process->heap_levels[i].node].is_needed |= !builder->request->thread;
    for (size_t i = 0; i < process->lock_use_count; i++)
        map[process->lock_uses[i].node].is_needed |= is_wanted_use(builder, &process->lock_uses[i]);
    for (size_t i = process->node_count; i-- > 1;)
        map[process->nodes[i].parent].is_needed |= map[i].is_needed;

    for (size_t i = 1; i < process->node_count; i++)
        if (map[i].is_needed)
            map[i] = map_node(builder, &process->nodes[i], map[process->nodes[i].parent]);
    return map;
}

// The node that has an event's amount at a stack. `event` is -1 for the clock.
static uint32_t charged_node(struct builder *builder, struct mapped leaf, int32_t event)
{
    uint32_t flags = event < 0 ? 0 : builder->process->events[event].flags;
    if (leaf.node)
        return flags & GMON_EVENT_WAITING ? leaf.node : spinning_leaf(builder, leaf.spinning, leaf.node);
    uint32_t function = event < 0                   ? builder_unknown(builder)
                        : flags & GMON_EVENT_QUEUED ? builder_queued(builder)
                                                    : builder_unsampled(builder);
    return builder_node(builder, 0, (struct frame){.function = function});
}

// The heap's stacks end at a call, whose target may have passed it on to the allocator.
static uint32_t allocating_node(struct builder *builder, const struct mapped *map, uint32_t number)
{
    const struct gmon_node *call = &builder->process->nodes[number];
    if (!number || call->kind != GMON_NODE_RETURN)
        return map[number].node;
    return push_frames(
        builder, map[number].node,
        tail_calls_to_allocator(builder, builder->modules[call->address.module], call->address.offset));
}

static void add_heap_history(struct builder *builder, const struct mapped *map)
{
    const struct gmon_process *process = builder->process;
    AUTO_FREE uint32_t *nodes = xcalloc(process->heap_level_count, sizeof *nodes);
    for (size_t i = 0; i < process->heap_level_count && !builder->request->thread; i++)
        nodes[i] = allocating_node(builder, map, process->heap_levels[i].node);
    heap_take_history(builder, nodes);
}

static void add_counts(struct builder *builder, const struct mapped *map, struct cpu_index *cpus)
{
    const struct gmon_process *process = builder->process;
    for (size_t i = 0; i < process->count_count; i++) {
        const struct gmon_count *count = &process->counts[i];
        uint32_t metric = builder->metrics[count->event];
        if (!builder->wanted_threads[count->thread] || metric == PROFILE_NONE || map[count->node].is_hook)
            continue;
        uint32_t node = count->node && metric_is_heap(&builder->profile->metrics.items[metric])
                            ? allocating_node(builder, map, count->node)
                            : charged_node(builder, map[count->node], (int32_t)count->event);
        struct gmon_moment key = {
            .thread = count->thread, .node = count->node, .event = (int32_t)count->event};
        slices_spread(builder, cpus, key, node, metric, events_cost_of_count(builder, count));
    }
}

static void add_lock_uses(struct builder *builder, const struct mapped *map)
{
    for (size_t i = 0; i < builder->process->lock_use_count; i++) {
        const struct gmon_lock_use *use = &builder->process->lock_uses[i];
        struct mapped leaf = map[use->node];
        if (is_wanted_use(builder, use) && leaf.node)
            locks_add_use(builder, use,
                          use->role == GMON_LOCK_SPUN_FOR ? spinning_leaf(builder, leaf.spinning, leaf.node)
                                                          : leaf.node);
    }
}

static void add_moments(struct builder *builder, const struct mapped *map)
{
    const struct gmon_process *process = builder->process;
    AUTO_FREE uint32_t *addresses = timeline_addresses(builder);
    AUTO_FREE double *amounts = timeline_amounts(process);
    SLICE_EACH (moment, process->moments, process->moment_count)
        if (builder->wanted_threads[moment->thread] && !map[moment->node].is_hook)
            timeline_add(builder, moment, charged_node(builder, map[moment->node], moment->event),
                         addresses[moment->node], amounts[moment - process->moments]);
}

struct stack_totals stacks_add_process(struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    AUTO_FREE struct mapped *map = map_nodes(builder);
    struct stack_totals totals = {.ending_node = map[process->ending_node].node};
    struct cpu_index cpus = cpu_index_of(builder);
    for (size_t i = 0; i < process->sample_count; i++) {
        const struct gmon_sample *sample = &process->samples[i];
        if (!builder->wanted_threads[sample->thread])
            continue;
        struct mapped leaf = map[sample->node];
        double ns = (double)sample->user_ns + (double)sample->system_ns;
        if (leaf.is_hook) {
            totals.hook_ns += ns;
            continue;
        }
        uint32_t node = charged_node(builder, leaf, -1);
        struct gmon_moment key = {.thread = sample->thread, .node = sample->node, .event = -1};
        slices_spread(builder, &cpus, key, node, METRIC_CPU, cost_of_samples(ns, (double)sample->count));
        slices_spread(builder, &cpus, key, node, METRIC_SYSTEM,
                      cost_of_samples((double)sample->system_ns, 0));
        builder->profile->samples = profile_count_sum(builder->profile->samples, sample->count);
        builder->incomplete_ns += leaf.is_incomplete ? ns : 0;
        totals.ns += ns;
    }
    add_counts(builder, map, &cpus);
    slices_finish(builder, &cpus);
    if (heap_has_highest_peak(builder))
        add_heap_history(builder, map);
    add_lock_uses(builder, map);
    builder->profile->has_timeline |= process->moment_count > 0;
    if (builder->request->timeline && process->moment_count)
        add_moments(builder, map);
    return totals;
}
