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

// The rows of the samples or the counts with one thread, node and event, and the moments that are part of
// them.
struct row_sums {
    double amount, periods;
};

struct row_index {
    struct pair_map by_key;
    ARRAY(struct row_sums) rows;
};

static struct row_sums *row_of(struct row_index *index, uint32_t thread, uint32_t node, int32_t event)
{
    uint32_t row =
        pair_map_intern(&index->by_key, (uint64_t)thread << 32 | node, (uint32_t)event, index->rows.count);
    if (row == index->rows.count)
        ARRAY_PUSH(index->rows, (struct row_sums){0});
    return &index->rows.items[row];
}

double *timeline_amounts(const struct gmon_process *process)
{
    struct row_index index = {0};
    for (size_t i = 0; i < process->sample_count; i++) {
        const struct gmon_sample *sample = &process->samples[i];
        row_of(&index, sample->thread, sample->node, -1)->amount +=
            (double)sample->user_ns + (double)sample->system_ns;
    }
    for (size_t i = 0; i < process->moment_count; i++) {
        const struct gmon_moment *moment = &process->moments[i];
        row_of(&index, moment->thread, moment->node, moment->event)->periods += (double)moment->period;
    }
    double *amounts = xcalloc(process->moment_count, sizeof *amounts);
    for (size_t i = 0; i < process->moment_count; i++) {
        const struct gmon_moment *moment = &process->moments[i];
        const struct row_sums *row = row_of(&index, moment->thread, moment->node, moment->event);
        bool is_scaled = row->amount > 0 && row->periods > 0 && !(process->flags & GMON_PROCESS_TIMELINE_CUT);
        amounts[i] = (double)moment->period * (is_scaled ? row->amount / row->periods : 1);
    }
    pair_map_free(&index.by_key);
    free(index.rows.items);
    return amounts;
}

void timeline_add(struct builder *builder, const struct gmon_moment *moment, uint32_t node, uint32_t address,
                  double amount)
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
                                .amount = amount,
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
