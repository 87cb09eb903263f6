// A thread with few samples is scaled together with its siblings. Alone, one that happened to get no sample
// would lose its time, and one that got a sample would be credited with no more than its own.
#include "runtime/save/scale.h"

enum { SAMPLES_TO_STAND_ALONE = 32, MISSED_BY_CHANCE_NS = 12000000 };

// With a shorter period than this, the kernel's timer can miss most of its turns, evenly.
enum { OVERRUN_PERIOD_NS = 55000 };

struct group {
    uint64_t key;
    uint64_t budget_ns; // CPU time, less what was timed as the profiler's own.
    struct weight sampled;
    uint64_t threads, samples, system_samples, by_task_clock_ns;
};

static uint64_t square_root(uint64_t number)
{
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 31; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= number)
            root += bit;
    return root;
}

struct weight scale_weight(const struct scale *scale, struct weight weight)
{
    return (struct weight){proportion(weight.user_ns, scale->to.user_ns, scale->from.user_ns),
                           proportion(weight.system_ns, scale->to.system_ns, scale->from.system_ns)};
}

static uint64_t budget_of(const struct record *record)
{
    return less_or_zero(record->cpu_ns, record->tally.own_ns);
}

static uint64_t group_key(const struct record *record)
{
    return record->tally.samples < SAMPLES_TO_STAND_ALONE ? record->start_routine | FRAME_GAP
                                                          : (uintptr_t)record;
}

static void join(struct group *group, const struct record *record)
{
    const struct tally *tally = &record->tally;
    group->budget_ns += budget_of(record);
    TABLE_EACH (struct sample_row, row, &record->samples)
        weight_add(&group->sampled, row->weight);
    for (int i = 0; i < ASIDE_COUNT; i++)
        weight_add(&group->sampled, tally->aside[i]);
    group->threads += record->thread_count;
    group->samples += tally->samples;
    group->system_samples += tally->system_samples;
    group->by_task_clock_ns += tally->user_ns_by_clock[GMON_CLOCK_TASK];
    // Samples of cycles share out the time that task-clock measured.
    group->by_task_clock_ns += tally->user_ns_by_clock[GMON_CLOCK_CYCLES];
}

// Ticks are coarse, and task-clock gives the user time far more finely. So system time is what that leaves
// over, as long as the ticks, within two standard errors, agree.
static uint64_t system_time(const struct group *group, uint64_t total_ns)
{
    struct weight sampled = group->sampled;
    if (!sampled.user_ns || !sampled.system_ns)
        return sampled.system_ns ? total_ns : 0;
    if (group->by_task_clock_ns < sampled.user_ns / 2)
        return proportion(total_ns, sampled.system_ns, weight_total(sampled));
    uint64_t error_ns = proportion(sampled.system_ns, 2, square_root(group->system_samples));
    uint64_t left_ns = smaller(less_or_zero(total_ns, sampled.user_ns), sampled.system_ns + error_ns);
    uint64_t least_ns = less_or_zero(sampled.system_ns, error_ns);
    return smaller(left_ns > least_ns ? left_ns : least_ns, total_ns);
}

// Samples are stretched only as far as chance can explain, and any thread may have run between a few ticks.
// The rest of the time was not being sampled, and nothing is known about it.
static struct scale find_scale(const struct group *group)
{
    uint64_t sampled_ns = weight_total(group->sampled);
    uint64_t chance_ns = proportion(sampled_ns, 4, square_root(group->samples));
    if (sampled_ns)
        chance_ns += group->threads * MISSED_BY_CHANCE_NS;
    bool is_thinned = group->by_task_clock_ns && group->by_task_clock_ns < group->samples * OVERRUN_PERIOD_NS;
    uint64_t credible_ns = is_thinned ? 5 * sampled_ns : sampled_ns + sampled_ns / 4;
    uint64_t total_ns = smaller(group->budget_ns, credible_ns + chance_ns);
    uint64_t system_ns = system_time(group, total_ns);
    return (struct scale){group->sampled, {total_ns - system_ns, system_ns}};
}

static void apply(struct scaled_record *scaled, const struct group *group)
{
    const struct record *record = &scaled->record;
    scaled->scale = find_scale(group);
    uint64_t aside_ns[ASIDE_COUNT];
    for (int i = 0; i < ASIDE_COUNT; i++)
        aside_ns[i] = weight_total(scale_weight(&scaled->scale, record->tally.aside[i]));
    uint64_t unexplained_ns = group->budget_ns - weight_total(scaled->scale.to);
    scaled->paused_ns = aside_ns[ASIDE_PAUSED];
    scaled->cpu_ns = less_or_zero(record->cpu_ns, scaled->paused_ns);
    scaled->own_ns = record->cpu_ns - budget_of(record) + aside_ns[ASIDE_OWN];
    scaled->unsampled_ns =
        aside_ns[ASIDE_LOST] + proportion(unexplained_ns, budget_of(record), group->budget_ns);
}

bool scale_records(struct scaled_record *records, size_t count)
{
    struct table groups = TABLE_OF(struct group, 1);
    size_t joined = 0;
    for (struct group *group; joined < count; joined++) {
        if (!(group = table_add(&groups, &(uint64_t){group_key(&records[joined].record)})))
            break;
        join(group, &records[joined].record);
    }
    for (size_t i = 0; joined == count && i < count; i++)
        apply(&records[i], table_find(&groups, &(uint64_t){group_key(&records[i].record)}));
    table_clear(&groups);
    return joined == count;
}
