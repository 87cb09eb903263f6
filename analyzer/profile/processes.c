#include "analyzer/profile/processes.h"
#include "analyzer/profile/blocks.h"
#include "analyzer/profile/calls.h"
#include "analyzer/profile/events.h"
#include "analyzer/profile/modules.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/ranks.h"
#include "analyzer/profile/regions.h"
#include "analyzer/profile/routines.h"
#include "analyzer/profile/runs.h"
#include "analyzer/profile/settings.h"
#include "analyzer/profile/simulation.h"
#include "analyzer/profile/slices.h"
#include "analyzer/profile/stacks.h"
#include "analyzer/profile/unprofiled.h"

static bool is_number(const char *text, uint32_t number)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", number);
    return strcmp(text, digits) == 0;
}

static size_t executable_of(const struct gmon_process *process)
{
    for (size_t i = 1; i < process->module_count; i++)
        if (process->modules[i].flags & GMON_MODULE_EXECUTABLE)
            return i;
    return 0;
}

static bool is_wanted_process(const char *wanted, const struct gmon_process *process)
{
    size_t executable = executable_of(process);
    return !wanted || is_number(wanted, process->pid) ||
           (process->command_size && strcmp(wanted, lbasename(process->command)) == 0) ||
           (executable && strcmp(wanted, lbasename(process->modules[executable].path)) == 0);
}

static const char *command_of(struct builder *builder, const struct gmon_process *process,
                              bool has_first_word)
{
    AUTO_FREE char *line = xmemdup(process->command, process->command_size, process->command_size + 1);
    for (size_t i = 0; i + 1 < process->command_size; i++)
        if (!line[i])
            line[i] = ' ';
    size_t skipped = has_first_word || !process->command_size ? 0 : strlen(process->command) + 1;
    return builder_text(builder, line + skipped);
}

static struct profile_thread describe_thread(struct builder *builder, const struct gmon_thread *thread,
                                             uint32_t routine)
{
    struct profile_thread entry = {.process = builder->profile->processes.count,
                                   .tid = thread->tid,
                                   .row = thread - builder->process->threads,
                                   .count = thread->thread_count,
                                   .name = builder_text(builder, thread->name),
                                   .cpu_ns = (double)thread->cpu_ns,
                                   .elapsed_ns = (double)thread->elapsed_ns};
    if (routine != PROFILE_NONE)
        entry.start_routine = builder->profile->functions.items[routine].name;
    else if (thread->tid == builder->process->pid)
        entry.start_routine = "main";
    return entry;
}

static bool is_wanted_thread(const char *wanted, const struct profile_thread *thread)
{
    return !wanted || (thread->tid && is_number(wanted, thread->tid)) || strcmp(wanted, thread->name) == 0 ||
           (thread->start_routine && strcmp(wanted, thread->start_routine) == 0);
}

struct thread_totals {
    uint64_t count;
    double own_ns, unsampled_ns;
    bool any;
};

// By id, which is mostly the order of creation; pools come last.
static int by_thread_id(const void *left, const void *right)
{
    const struct profile_thread *a = left, *b = right;
    return a->tid != b->tid ? COMPARE(a->tid - 1, b->tid - 1) : COMPARE(b->cpu_ns, a->cpu_ns);
}

static struct thread_totals add_threads(struct builder *builder)
{
    size_t first = builder->profile->threads.count;
    struct thread_totals totals = {.any = !builder->request->thread};
    AUTO_FREE uint32_t *routines = routines_of_process(builder);
    for (size_t i = 0; i < builder->process->thread_count; i++) {
        const struct gmon_thread *thread = &builder->process->threads[i];
        struct profile_thread entry = describe_thread(builder, thread, routines[i]);
        builder->wanted_threads[i] = is_wanted_thread(builder->request->thread, &entry);
        if (!builder->wanted_threads[i])
            continue;
        if (!(builder->process->flags & GMON_PROCESS_RESET))
            entry.queued_ns = (double)thread->queued_ns;
        ARRAY_PUSH(builder->profile->threads, entry);
        builder->clock_ns[thread->clock] += entry.cpu_ns + 1; // A thread too short to time still has a clock.
        totals.count = profile_count_sum(totals.count, thread->thread_count);
        totals.own_ns += (double)thread->own_ns;
        totals.unsampled_ns += (double)thread->unsampled_ns;
        totals.any = true;
    }
    if (builder->profile->threads.count > first)
        qsort(&builder->profile->threads.items[first], builder->profile->threads.count - first,
              sizeof(struct profile_thread), by_thread_id);
    for (uint32_t i = first; i < builder->profile->threads.count; i++)
        builder->threads[builder->profile->threads.items[i].row] = i;
    return totals;
}

// Returns the process's CPU time. Whatever part of it neither samples nor the profiler explain is unsampled.
static double settle_time(struct builder *builder, struct thread_totals threads, struct stack_totals stacks)
{
    const struct gmon_process *process = builder->process;
    double overhead_ns = threads.own_ns + stacks.hook_ns, unsampled_ns = threads.unsampled_ns;
    if (!builder->request->thread) {
        overhead_ns += (double)process->helper_ns;
        unsampled_ns = (double)process->cpu_ns - overhead_ns - stacks.ns;
        // The file rounds each weight to whole nanoseconds.
        if (unsampled_ns <= 2.0 * (double)process->sample_count)
            unsampled_ns = 0;
    }
    if (unsampled_ns > 0) {
        uint32_t node = builder_node(builder, 0, (struct frame){.function = builder_unsampled(builder)});
        builder_charge(builder, node, METRIC_CPU, (struct cost){.amount = unsampled_ns});
    }
    builder->profile->runs.items[builder->runs.current].sampled_ns += stacks.ns;
    builder->profile->runs.items[builder->runs.current].unsampled_ns += unsampled_ns;
    double cpu_ns = overhead_ns + stacks.ns + unsampled_ns;
    builder->profile->overhead_ns += overhead_ns;
    builder->profile->cpu_ns += cpu_ns;
    return cpu_ns;
}

static void note_losses(struct builder *builder, const struct gmon_process *process)
{
    builder->lost_calls = profile_count_sum(builder->lost_calls, process->lost_calls);
    builder->lost_samples = profile_count_sum(builder->lost_samples, process->lost_samples);
    builder->forks = profile_count_sum(builder->forks, process->forks);
    builder->forked += (process->flags & GMON_PROCESS_FORKED) != 0;
    builder->process_flags |= process->flags;
}

// False if none of its threads is wanted.
static bool add_process(struct builder *builder, const struct gmon_process *process)
{
    AUTO_FREE uint32_t *modules = modules_of_process(builder, process);
    AUTO_FREE bool *wanted_threads = xcalloc(process->thread_count, sizeof *wanted_threads);
    AUTO_FREE uint32_t *thread_numbers = xcalloc(process->thread_count, sizeof *thread_numbers);
    AUTO_FREE uint32_t *metrics = xcalloc(process->event_count, sizeof *metrics);
    builder->process = process;
    builder->threads = thread_numbers;
    builder->metrics = metrics;
    builder->modules = modules;
    builder->wanted_threads = wanted_threads;

    struct thread_totals threads = add_threads(builder);
    if (threads.any) {
        uint32_t run = runs_enter(builder, modules[executable_of(process)]);
        bool is_simulated = process->flags & GMON_PROCESS_SIMULATED;
        if (!is_simulated)
            builder_metric(builder, metric_named("cpu"), (double)process->cpu_ns);
        settings_add_process(builder);
        events_add_process(builder);
        regions_add_process(builder);
        if (is_simulated)
            simulation_add_process(builder);
        else
            calls_add_process(builder);
        blocks_add_process(builder);
        struct stack_totals stacks = stacks_add_process(builder);
        note_losses(builder, process);
        struct profile_process entry = {.run = run,
                                        .pid = process->pid,
                                        .rank = process->rank,
                                        .rank_count = process->rank_count,
                                        .program = modules[executable_of(process)],
                                        .command = command_of(builder, process, true),
                                        .arguments = command_of(builder, process, false),
                                        .host = builder_text(builder, process->host),
                                        .start_ns = process->start_ns,
                                        .thread_count = threads.count,
                                        .cpu_ns = settle_time(builder, threads, stacks),
                                        .elapsed_ns = (double)process->elapsed_ns,
                                        .memory_bytes = process->memory_bytes,
                                        .resident_bytes = process->resident_bytes,
                                        .is_simulated = is_simulated,
                                        .ending = process->ending,
                                        .ending_code = process->ending_code,
                                        .ending_node = stacks.ending_node};
        ARRAY_PUSH(builder->profile->processes, entry);
    }
    builder->process = NULL;
    builder->modules = NULL;
    builder->wanted_threads = NULL;
    builder->threads = NULL;
    builder->metrics = NULL;
    return threads.any;
}

static int by_rank_then_start(const void *left, const void *right)
{
    const struct gmon_process *a = *(const struct gmon_process *const *)left;
    const struct gmon_process *b = *(const struct gmon_process *const *)right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a, b);
}

// Only the parent of a process sees SIGKILL. Its word applies to the last program that the process ran.
static void apply_outcome(struct profile *profile, size_t first, const struct gmon_outcome *outcome)
{
    for (size_t i = profile->processes.count; outcome->pid && i-- > first;) {
        struct profile_process *process = &profile->processes.items[i];
        if (process->pid != outcome->pid)
            continue;
        if (process->ending == GMON_RUNNING)
            process->resident_bytes = MAX(process->resident_bytes, outcome->resident_bytes);
        if (process->ending != outcome->ending || process->ending_code != outcome->ending_code)
            process->ending_node = 0;
        process->ending = outcome->ending;
        process->ending_code = outcome->ending_code;
        return;
    }
    // Its children may have saved, but it was killed before it could, or failed without the runtime in it.
    if (outcome->pid && (outcome->ending != GMON_EXITED || outcome->ending_code))
        profile->gaps |= PROFILE_LOST_PROCESS;
}

static void link_execs(struct profile *profile, size_t first)
{
    struct pair_map seen = {0};
    for (uint32_t i = first; i < profile->processes.count; i++) {
        struct profile_process *process = &profile->processes.items[i];
        uint32_t earlier = pair_map_intern(&seen, process->pid, (uintptr_t)process->host, i);
        process->follows_exec = earlier != i && profile->processes.items[earlier].ending == GMON_EXECUTED;
    }
    pair_map_free(&seen);
}

// A file's main process is its first, followed through exec. Among files, one that was killed matters most.
static void choose_main_process(struct profile *profile, size_t first)
{
    const struct profile_process *processes = profile->processes.items;
    size_t main = first;
    for (size_t i = first + 1; i < profile->processes.count; i++)
        if (processes[i].pid == processes[first].pid && processes[main].ending == GMON_EXECUTED)
            main = i;
    if (profile->main_process == PROFILE_NONE || (processes[main].ending == GMON_SIGNALLED &&
                                                  processes[profile->main_process].ending != GMON_SIGNALLED))
        profile->main_process = main;
}

// Counting a run twice would make its intervals look narrower than they are.
static void warn_of_repeats(struct builder *builder, const struct gmon_file *file, const char *path)
{
    uint32_t number = builder->profile->file_count;
    for (size_t i = 0; i < file->process_count; i++)
        if (pair_map_intern(&builder->processes_read, file->run_id, file->processes[i].key, number) !=
            number) {
            builder_warn(builder,
                         "%s repeats a run from an earlier file, so that run counts twice. Name it once.",
                         path);
            return;
        }
}

static void switch_rank(struct builder *builder, int32_t rank)
{
    if (builder->rank)
        rank_end(builder->rank, builder->profile);
    builder->rank = rank >= 0 ? rank_begin(rank) : NULL;
}

bool processes_add_file(struct builder *builder, const struct gmon_file *file, const char *path,
                        struct error *err)
{
    if (!modules_check_program(builder, file, path, err))
        return false;
    modules_prepare(builder, file, path);
    warn_of_repeats(builder, file, path);
    runs_begin_file(builder, file);

    AUTO_FREE const struct gmon_process **order = xcalloc(file->process_count, sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < file->process_count; i++)
        if (is_wanted_process(builder->request->process, &file->processes[i]))
            order[count++] = &file->processes[i];
    qsort(order, count, sizeof(void *), by_rank_then_start);

    size_t first = builder->profile->processes.count;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || order[i]->rank != order[i - 1]->rank)
            switch_rank(builder, order[i]->rank);
        if (add_process(builder, order[i]))
            ARRAY_PUSH(builder->lifetimes,
                       (struct lifetime){order[i]->start_ns,
                                         profile_count_sum(order[i]->start_ns, order[i]->elapsed_ns)});
    }
    switch_rank(builder, -1);
    if (builder->profile->processes.count > first) {
        apply_outcome(builder->profile, first, &file->outcome);
        unprofiled_add_file(builder, file, first);
        link_execs(builder->profile, first);
        choose_main_process(builder->profile, first);
    }
    return true;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct lifetime *)a)->start_ns, ((const struct lifetime *)b)->start_ns);
}

double processes_elapsed_ns(struct builder *builder)
{
    ARRAY_SORT(builder->lifetimes, by_start);
    uint64_t elapsed_ns = 0, reached_ns = 0;
    ARRAY_EACH (life, builder->lifetimes)
        if (life->end_ns > reached_ns) {
            elapsed_ns += life->end_ns - MAX(life->start_ns, reached_ns);
            reached_ns = life->end_ns;
        }
    return (double)elapsed_ns;
}
