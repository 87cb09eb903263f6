#include "analyzer/profile/timeline.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/regions.h"

static struct profile_address describe(struct builder *builder, const struct gmon_node *node)
{
    struct profile_address entry = {.module = PROFILE_NONE};
    uint32_t function = PROFILE_NONE;
    if (node->kind == GMON_NODE_REGION) {
        function = regions_function(builder, node->address.offset);
    } else if (node->kind != GMON_NODE_GAP) {
        struct place place = place_of(builder, node->address, node->kind == GMON_NODE_RETURN);
        entry.module = place.module;
        entry.address = node->address.offset;
        if (place.symbol) {
            function = place_function(builder, place);
            entry.offset = entry.address - place.symbol->start;
        }
    }
    entry.symbol = function == PROFILE_NONE ? NULL : builder->profile->functions.items[function].name;
    return entry;
}

uint32_t *timeline_addresses(struct builder *builder)
{
    struct profile *profile = builder->profile;
    const struct gmon_process *process = builder->process;
    uint32_t *numbers = xcalloc(process->node_count, sizeof *numbers);
    if (!profile->addresses.count)
        ARRAY_PUSH(profile->addresses, (struct profile_address){.module = PROFILE_NONE});
    for (size_t i = 1; i < process->node_count; i++) {
        struct profile_address entry = describe(builder, &process->nodes[i]);
        entry.parent = numbers[process->nodes[i].parent];
        numbers[i] = profile->addresses.count;
        ARRAY_PUSH(profile->addresses, entry);
    }
    return numbers;
}

// The clock goes by the name that the user gave it, or else by perf's name for such a clock.
static const char *clock_name(const struct builder *builder, uint32_t thread)
{
    PROFILE_EACH_EVENT (event, builder->profile)
        if (metric_is_clock(event))
            return event->name;
    return builder->process->threads[thread].clock == GMON_CLOCK_TASK ? "task-clock" : "cpu-clock";
}

void timeline_add(struct builder *builder, const struct gmon_moment *moment, uint32_t node, uint32_t address)
{
    uint32_t metric = moment->event < 0 ? METRIC_CPU : builder->metrics[moment->event];
    if (metric == PROFILE_NONE)
        return;
    const char *event = metric == METRIC_CPU ? clock_name(builder, moment->thread)
                                             : builder->profile->metrics.items[metric].name;
    ARRAY_PUSH(
        builder->profile->moments,
        (struct profile_moment){.time_ns = profile_count_sum(builder->process->start_ns, moment->time_ns),
                                .period = moment->period,
                                .event = event,
                                .metric = metric,
                                .thread = builder->threads[moment->thread],
                                .tid = moment->tid,
                                .cpu = moment->cpu,
                                .node = node,
                                .address = address});
}

static int by_time(const void *left, const void *right)
{
    const struct profile_moment *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    return a->tid != b->tid ? COMPARE(a->tid, b->tid) : strcmp(a->event, b->event);
}

void timeline_finish(struct profile *profile)
{
    ARRAY_SORT(profile->moments, by_time);
}
