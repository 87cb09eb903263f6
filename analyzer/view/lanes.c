#include "analyzer/view/lanes.h"
#include "analyzer/util/pair_map.h"

#include <inttypes.h>

// Samples and waits are timed apart, so they can overlap. A step may move this far before it is shortened.
enum { MOST_DELAY_NS = 20000000 };

static const struct profile_process *process_of(const struct profile *profile, uint32_t thread)
{
    return &profile->processes.items[profile->threads.items[thread].process];
}

uint64_t *lanes_run_starts(const struct profile *profile)
{
    uint64_t *starts = xcalloc(profile->runs.count, sizeof *starts);
    memset(starts, 0xff, profile->runs.count * sizeof *starts);
    ARRAY_EACH (process, profile->processes)
        starts[process->run] = MIN(starts[process->run], process->start_ns);
    return starts;
}

bool lanes_show(const struct profile *profile, const struct profile_moment *moment)
{
    return moment->metric == METRIC_CPU || (profile->waiting && moment->metric == profile->waiting->index);
}

static int by_task(const void *left, const void *right, void *profile)
{
    const struct lane *a = left, *b = right;
    const struct profile_process *of_a = process_of(profile, a->thread),
                                 *of_b = process_of(profile, b->thread);
    return COMPARE(a->run, b->run) ?: COMPARE(of_a->rank, of_b->rank) ?: COMPARE(of_a, of_b) ?: COMPARE(a->tid, b->tid);
}

// Returns each lane's number, by thread and id.
static struct pair_map find_lanes(const struct profile *profile, struct lanes *lanes)
{
    struct pair_map numbers = {0};
    ARRAY_EACH (moment, profile->moments)
        if (lanes_show(profile, moment) &&
            pair_map_intern(&numbers, moment->thread, moment->tid, lanes->lanes.count) == lanes->lanes.count)
            ARRAY_PUSH(lanes->lanes, (struct lane){moment->thread, moment->tid,
                                                   .run = process_of(profile, moment->thread)->run});
    pair_map_free(&numbers);
    if (lanes->lanes.count)
        qsort_r(lanes->lanes.items, lanes->lanes.count, sizeof(struct lane), by_task, (void *)profile);
    numbers = (struct pair_map){0};
    ARRAY_EACH (lane, lanes->lanes)
        pair_map_intern(&numbers, lane->thread, lane->tid, lane - lanes->lanes.items);
    return numbers;
}

// A sample is taken at the end of the time that it stands for, and a wait is noted with its start.
static struct lane_step step_of(const struct profile *profile, const struct profile_moment *moment,
                                uint64_t run_start_ns)
{
    enum profile_function_kind kind =
        profile->functions.items[profile->nodes.items[moment->node].function].kind;
    struct lane_step step = {.start_ns = (double)(moment->time_ns - run_start_ns),
                             .ns = moment->amount,
                             .node = moment->node,
                             .cpu = moment->cpu,
                             .state = kind == PROFILE_QUEUED ? LANE_QUEUED : LANE_BLOCKED};
    if (moment->metric == METRIC_CPU) {
        step.start_ns = MAX(step.start_ns - step.ns, 0);
        step.state = kind == PROFILE_SPINNING ? LANE_SPINNING : LANE_RUNNING;
    }
    step.end_ns = step.start_ns + step.ns;
    return step;
}

static int by_lane_then_time(const void *left, const void *right)
{
    const struct lane_step *a = left, *b = right;
    return COMPARE(a->lane, b->lane) ?: COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->node, b->node);
}

static void remove_overlaps(struct lanes *lanes)
{
    for (size_t i = 1; i < lanes->steps.count; i++) {
        struct lane_step *step = &lanes->steps.items[i];
        double delay_ns = step[-1].end_ns - step->start_ns;
        if (step[-1].lane != step->lane || delay_ns <= 0)
            continue;
        step->start_ns = step[-1].end_ns;
        step->end_ns = MAX(step->end_ns + MIN(delay_ns, MOST_DELAY_NS), step->start_ns);
    }
}

// False if nothing is left of it.
static bool cut_to_span(struct lane_step *step, struct time_span span)
{
    double start_ns = MAX(step->start_ns, span.from_ns), end_ns = MIN(step->end_ns, span.to_ns);
    if (step->start_ns == step->end_ns)
        return step->start_ns >= span.from_ns && step->start_ns < span.to_ns;
    step->ns *= (end_ns - start_ns) / (step->end_ns - step->start_ns);
    step->start_ns = start_ns;
    step->end_ns = end_ns;
    return end_ns > start_ns;
}

struct lanes lanes_create(const struct profile *profile, struct time_span span)
{
    struct lanes lanes = {0};
    struct pair_map numbers = find_lanes(profile, &lanes);
    AUTO_FREE uint64_t *starts = lanes_run_starts(profile);
    ARRAY_EACH (moment, profile->moments) {
        if (!lanes_show(profile, moment))
            continue;
        struct lane_step step = step_of(profile, moment, starts[process_of(profile, moment->thread)->run]);
        step.lane = pair_map_find(&numbers, moment->thread, moment->tid);
        ARRAY_PUSH(lanes.steps, step);
    }
    pair_map_free(&numbers);
    ARRAY_SORT(lanes.steps, by_lane_then_time);
    remove_overlaps(&lanes);

    ARRAY_EACH (run, profile->runs)
        lanes.length_ns = MAX(lanes.length_ns, run->elapsed_ns);
    uint32_t kept = 0;
    ARRAY_EACH (step, lanes.steps) {
        lanes.length_ns = MAX(lanes.length_ns, step->end_ns);
        if ((span.to_ns && !cut_to_span(step, span)) || !costs_any(&profile->costs, step->node))
            continue;
        struct lane *lane = &lanes.lanes.items[step->lane];
        lane->first = lane->count++ ? lane->first : kept;
        lanes.steps.items[kept++] = *step;
    }
    lanes.steps.count = kept;
    return lanes;
}

void lanes_free(struct lanes *lanes)
{
    free(lanes->lanes.items);
    free(lanes->steps.items);
}

char *lane_name(const struct profile *profile, const struct lane *lane)
{
    const struct profile_thread *thread = &profile->threads.items[lane->thread];
    int32_t rank = process_of(profile, lane->thread)->rank;
    AUTO_FREE char *run =
        profile->runs.count > 1 ? xasprintf("run %" PRIu32 ", ", lane->run + 1) : xstrdup("");
    if (rank >= 0 && lane_is_main(profile, lane))
        return xasprintf("%srank %" PRId32, run, rank);
    AUTO_FREE char *owner = rank >= 0 ? xasprintf("rank %" PRId32 ", ", rank) : xstrdup("");
    // A library's nameless routine says less than the thread's name.
    const char *routine = thread->start_routine;
    return xasprintf("%s%sthread %" PRIu32 " (%s)", run, owner, lane->tid,
                     routine && !strstr(routine, "+0x") ? routine : thread->name);
}
