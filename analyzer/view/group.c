// --group-by. Each group becomes a function, and the stacks are written anew in terms of those.
#include "analyzer/util/pair_map.h"
#include "analyzer/view/derived.h"

#include <inttypes.h>

struct grouping {
    struct derived *derived;
    struct profile *profile;
    const struct view_narrowing *narrowing;
    struct pair_map tasks, groups, positions, children, regrouped;
    ARRAY(uint32_t) path;
};

static uint32_t add_group(struct grouping *grouping, struct profile_function group, char *name)
{
    group.label = group.name = pool_take(&grouping->derived->names, name);
    ARRAY_PUSH(grouping->profile->functions, group);
    return grouping->profile->functions.count - 1;
}

static uint32_t position_of(struct grouping *grouping, const void *place, uint32_t line)
{
    return pair_map_intern(&grouping->positions, (uintptr_t)place, line, grouping->positions.count);
}

static uint32_t add_child(struct grouping *grouping, uint32_t parent, uint32_t group, const char *file,
                          uint32_t line)
{
    struct profile *profile = grouping->profile;
    uint32_t child = pair_map_intern(&grouping->children, (uint64_t)parent << 32 | group,
                                     position_of(grouping, file, line), profile->nodes.count);
    if (child == profile->nodes.count)
        ARRAY_PUSH(profile->nodes,
                   (struct profile_node){.parent = parent, .function = group, .file = file, .line = line});
    return child;
}

static char *name_of_thread(const struct profile *profile, uint32_t index)
{
    const struct profile_thread *thread = &profile->threads.items[index];
    const char *name = thread->start_routine ? thread->start_routine : thread->name;
    if (thread->tid)
        return xasprintf("thread %" PRIu32 " (%s)", thread->tid, name);
    return xasprintf("%" PRIu64 " ended thread%s of %" PRIu32 " (%s)", thread->count,
                     thread->count == 1 ? "" : "s", profile->processes.items[thread->process].pid, name);
}

// The node above all stacks of the slice's thread or CPU; the root if those are not told apart.
static uint32_t task_of(struct grouping *grouping, const struct profile_slice *slice)
{
    bool by_thread = grouping->narrowing->by_thread, by_cpu = grouping->narrowing->by_cpu;
    if (slice->thread == PROFILE_NONE)
        return 0;
    struct profile *profile = grouping->profile;
    uint32_t node = pair_map_intern(&grouping->tasks, by_thread ? slice->thread : 0,
                                    by_cpu ? (uint32_t)slice->cpu : 0, profile->nodes.count);
    if (node < profile->nodes.count)
        return node;
    AUTO_FREE char *thread = by_thread ? name_of_thread(profile, slice->thread) : xstrdup("");
    AUTO_FREE char *cpu = slice->cpu < 0 ? xstrdup("unknown CPU") : xasprintf("CPU %" PRId32, slice->cpu);
    struct profile_function group = {.kind = PROFILE_UNNAMED, .module = PROFILE_NONE};
    char *name = concat(thread, by_thread && by_cpu ? " on " : "", by_cpu ? cpu : "", NULL);
    return add_child(grouping, 0, add_group(grouping, group, name), NULL, 0);
}

static uint32_t group_of(struct grouping *grouping, uint32_t task, const struct profile_node *node)
{
    const struct profile *profile = grouping->profile;
    struct profile_function function = profile->functions.items[node->function], group = function;
    enum view_unit unit = grouping->narrowing->unit;
    if (function.module == PROFILE_NONE || (unit == VIEW_LINE && !node->file))
        unit = VIEW_FUNCTION;
    if (unit == VIEW_FILE && !function.file)
        unit = VIEW_MODULE;
    if (unit == VIEW_FUNCTION && !task)
        return node->function;

    const char *path = unit == VIEW_MODULE ? profile->modules.items[function.module].path
                       : unit == VIEW_FILE ? function.file
                       : unit == VIEW_LINE ? node->file
                                           : NULL;
    bool is_wide = unit == VIEW_MODULE || unit == VIEW_FILE;
    uint64_t place = position_of(grouping, path, unit == VIEW_LINE ? node->line : 0);
    uint32_t id = pair_map_intern(&grouping->groups, place << 32 | task,
                                  is_wide ? PROFILE_NONE : node->function, profile->functions.count);
    if (id < profile->functions.count)
        return id;

    if (is_wide)
        group = (struct profile_function){.kind = PROFILE_UNNAMED,
                                          .file = unit == VIEW_FILE ? path : NULL,
                                          .module = function.module,
                                          .is_library =
                                              unit == VIEW_FILE || grouping->narrowing->unit == VIEW_FILE
                                                  ? function.is_library
                                                  : profile->modules.items[function.module].is_system};
    if (unit == VIEW_LINE) {
        group.file = node->file;
        group.line = node->line;
    }
    AUTO_FREE char *name = unit == VIEW_LINE ? xasprintf("%s:%" PRIu32 " (%s)", lbasename(path), node->line,
                                                         profile_label(&function))
                                             : xstrdup(is_wide ? lbasename(path) : profile_label(&function));
    const char *task_name = task ? profile->functions.items[profile->nodes.items[task].function].name : NULL;
    return add_group(grouping, group, concat(name, task ? ", " : NULL, task_name, NULL));
}

// The new node for an original one, under `task`.
static uint32_t regroup(struct grouping *grouping, uint32_t task, uint32_t original)
{
    const struct profile *profile = grouping->profile;
    enum view_unit unit = grouping->narrowing->unit;
    if (unit == VIEW_NO_CODE)
        return task ? task : original;
    uint32_t node = PAIR_MAP_ABSENT;
    for (uint32_t at = original; at; at = profile->nodes.items[at].parent) {
        if ((node = pair_map_find(&grouping->regrouped, task, at)) != PAIR_MAP_ABSENT)
            break;
        ARRAY_PUSH(grouping->path, at);
    }
    node = node == PAIR_MAP_ABSENT ? task : node;
    while (grouping->path.count) {
        uint32_t at = grouping->path.items[--grouping->path.count];
        struct profile_node frame = profile->nodes.items[at];
        uint32_t group = group_of(grouping, task, &frame);
        // A call within a module or a file is no step.
        if ((unit == VIEW_MODULE || unit == VIEW_FILE) && profile->nodes.items[node].function == group)
            node = profile->nodes.items[node].parent;
        node = add_child(grouping, node, group, frame.file, frame.line);
        pair_map_intern(&grouping->regrouped, task, at, node);
    }
    return node;
}

void derived_group(struct derived *derived, const struct view_narrowing *narrowing)
{
    struct profile *profile = &derived->profile;
    struct grouping grouping = {.derived = derived, .profile = profile, .narrowing = narrowing};
    bool by_task = narrowing->by_thread || narrowing->by_cpu;
    profile->arcs.count = 0;
    ARRAY_EACH (function, profile->functions) {
        function->calls = 0;
        function->counted = function->calls_exact = function->was_inlined = false;
    }
    // Each node's cost, or where tasks are told apart each slice's, moves to its new node.
    size_t count = by_task ? profile->slices.count : profile->nodes.count;
    const struct costs *costs = by_task ? &profile->slice_costs : &profile->costs;
    AUTO_FREE uint32_t *new_nodes = absent_indexes(count);
    for (uint32_t i = 0; i < count; i++) {
        const struct profile_slice *slice = by_task ? &profile->slices.items[i] : NULL;
        if (costs_any(costs, i))
            new_nodes[i] = regroup(&grouping, slice ? task_of(&grouping, slice) : 0, slice ? slice->node : i);
    }
    struct costs regrouped = costs_by_key(costs, new_nodes, count);
    costs_free(&profile->costs);
    profile->costs = regrouped;
    profile->slices.count = 0;
    pair_map_free(&grouping.tasks);
    pair_map_free(&grouping.groups);
    pair_map_free(&grouping.positions);
    pair_map_free(&grouping.children);
    pair_map_free(&grouping.regrouped);
    free(grouping.path.items);
}
