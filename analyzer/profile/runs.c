// Each file is a run, or several if `hprof run --repeat` wrote it. The exceptions are the files that one run
// leaves side by side: those of its ranks, and with GMON_OUT_PREFIX those of its forked children.
#include "analyzer/profile/runs.h"

void runs_begin_file(struct builder *builder, const struct gmon_file *file)
{
    struct run_tally *tally = &builder->runs;
    struct pair_map in_file = {0};
    bool has_ranks = false;
    tally->file_is_forked = true;
    for (size_t i = 0; i < file->process_count; i++) {
        pair_map_intern(&in_file, file->processes[i].setting.run, 0, 0);
        has_ranks |= file->processes[i].rank >= 0;
        tally->file_is_forked &= (file->processes[i].flags & GMON_PROCESS_FORKED) != 0;
    }
    // Batches are filled as the files are read, so the first file has to stand for the others.
    if (!tally->expected)
        tally->expected = MAX(in_file.count * (has_ranks ? 1 : builder->request->path_count), COST_BATCHES);
    pair_map_free(&in_file);
}

static uint32_t series_of(struct run_tally *tally, int32_t rank, bool is_simulated, uint32_t program)
{
    uint32_t index =
        pair_map_intern(&tally->series_of_rank, (uint32_t)rank, is_simulated, tally->series.count);
    if (index == tally->series.count)
        ARRAY_PUSH(tally->series, (struct run_series){.program = program});
    return index;
}

// A rank's first appearance belongs to the first run, its second to the second, and so on. Simulated runs are
// numbered apart from real ones, so that each shares a run with one of those.
static uint32_t run_of_process(struct builder *builder, uint32_t program)
{
    struct run_tally *tally = &builder->runs;
    const struct gmon_process *process = builder->process;
    uint32_t rank = series_of(tally, process->rank, process->flags & GMON_PROCESS_SIMULATED, program);
    struct run_series *series = &tally->series.items[rank];
    if (tally->file_is_forked)
        return MAX(series->runs, 1) - 1;
    uint32_t run = pair_map_intern(&tally->run_of_part, process->setting.run,
                                   (uint64_t)builder->profile->file_count << 32 | rank, series->runs);
    if (run == series->runs) {
        tally->programs_differ |= series->runs && series->program != program;
        series->program = program;
        series->runs++;
    }
    return run;
}

static void enter(struct builder *builder, uint32_t run)
{
    struct profile *profile = builder->profile;
    if (run == profile->runs.count) {
        size_t expected = builder->runs.expected ?: MAX(builder->request->path_count, COST_BATCHES);
        ARRAY_PUSH(profile->runs, (struct profile_run){.batch = run % expected * COST_BATCHES / expected});
    }
    builder->runs.current = run;
    builder->runs.batch = profile->runs.items[run].batch;
}

uint32_t runs_enter(struct builder *builder, uint32_t program)
{
    enter(builder, run_of_process(builder, program));
    return builder->runs.current;
}

// Every classic file is a run, but they share one batch: their few samples say nothing of how runs vary.
void runs_enter_classic(struct builder *builder)
{
    builder->runs.current = builder->profile->runs.count;
    ARRAY_PUSH(builder->profile->runs, (struct profile_run){0});
}

void builder_run(struct builder *builder, struct profile_process process)
{
    struct profile *profile = builder->profile;
    uint32_t series = series_of(&builder->runs, process.rank, process.is_simulated, process.program);
    process.run = builder->runs.series.items[series].runs++;
    enter(builder, process.run);
    if (profile->main_process == PROFILE_NONE)
        profile->main_process = profile->processes.count;
    ARRAY_PUSH(profile->processes, process);
    ARRAY_PUSH(builder->lifetimes,
               (struct lifetime){process.start_ns, process.start_ns + (uint64_t)process.elapsed_ns});
}

static void merge_batches(struct costs *costs, size_t count)
{
    struct costs merged = {0};
    for (uint32_t metric = 0; metric < costs->column_count; metric++)
        for (size_t i = 0; i < count; i++) {
            struct cost cost = costs_at(costs, metric, i);
            costs_add(&merged, metric, i, (struct cost){cost.amount, cost.samples, cost.squares, {0}});
        }
    costs_free(costs);
    *costs = merged;
}

static void count_as_one_run(struct profile *profile)
{
    struct profile_run only = {0};
    ARRAY_EACH (run, profile->runs)
        only.metrics |= run->metrics;
    profile->runs.count = 0;
    ARRAY_PUSH(profile->runs, only);
    ARRAY_EACH (process, profile->processes)
        process->run = 0;
    merge_batches(&profile->costs, profile->nodes.count);
    merge_batches(&profile->slice_costs, profile->slices.count);
}

// There is a lifetime for each process, in the same order.
static void add_up_processes(struct builder *builder)
{
    struct profile *profile = builder->profile;
    AUTO_FREE struct lifetime *spans = xcalloc(profile->runs.count, sizeof *spans);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        if (process->is_simulated)
            continue;
        struct profile_run *run = &profile->runs.items[process->run];
        struct lifetime life = builder->lifetimes.items[i], *span = &spans[process->run];
        span->start_ns = span->end_ns ? MIN(span->start_ns, life.start_ns) : life.start_ns;
        span->end_ns = MAX(span->end_ns, life.end_ns);
        run->elapsed_ns = (double)(span->end_ns - span->start_ns);
        run->cpu_ns += process->cpu_ns;
    }
}

// Adds item `item` of `from`, which belongs to this node, with each batch multiplied by its factor.
static void add_stretched(const struct builder *builder, uint32_t node, const struct costs *from, size_t item,
                          double factors[2][COST_BATCHES], struct costs *to)
{
    const double *factor = factors[builder->profile->nodes.items[node].function == builder->unsampled];
    for (uint32_t metric = 0; metric < from->column_count; metric++) {
        struct cost cost = costs_at(from, metric, item);
        double before = 0, after = 0;
        for (int i = 0; i < COST_BATCHES; i++) {
            before += cost.batches[i];
            after += cost.batches[i] * factor[i];
            cost.batches[i] = (float)(cost.batches[i] * factor[i]);
        }
        double mean = before > 0 ? after / before : 1;
        cost.amount *= mean;
        cost.squares *= mean * mean;
        costs_add(to, metric, item, cost);
    }
}

// The timer fires once a tick, so most runs of a very short program get no sample. Which runs do is chance,
// and their samples stand for the others of their batch.
static void share_out_missed_runs(struct builder *builder)
{
    enum { MISSED_BY_CHANCE_NS = 12000000 };
    struct profile *profile = builder->profile;
    double sampled[COST_BATCHES] = {0}, unsampled[COST_BATCHES] = {0}, missed[COST_BATCHES] = {0};
    ARRAY_EACH (run, profile->runs) {
        sampled[run->batch] += run->sampled_ns;
        unsampled[run->batch] += run->unsampled_ns;
        missed[run->batch] +=
            run->sampled_ns == 0 && run->unsampled_ns < MISSED_BY_CHANCE_NS ? run->unsampled_ns : 0;
    }
    double factors[2][COST_BATCHES]; // For samples, and for [unsampled].
    bool any = false;
    for (int i = 0; i < COST_BATCHES; i++) {
        bool moves = sampled[i] > 0 && missed[i] > 0;
        factors[0][i] = moves ? 1 + missed[i] / sampled[i] : 1;
        factors[1][i] = moves ? 1 - missed[i] / unsampled[i] : 1;
        any |= moves;
    }
    if (!any || profile->metrics.count > METRIC_FIRST_EVENT || profile->rank_count)
        return;
    struct costs of_nodes = {0}, of_slices = {0};
    for (uint32_t i = 1; i < profile->nodes.count; i++)
        add_stretched(builder, i, &profile->costs, i, factors, &of_nodes);
    for (uint32_t i = 0; i < profile->slices.count; i++)
        add_stretched(builder, profile->slices.items[i].node, &profile->slice_costs, i, factors, &of_slices);
    costs_free(&profile->costs);
    costs_free(&profile->slice_costs);
    profile->costs = of_nodes;
    profile->slice_costs = of_slices;
}

void runs_finish(struct builder *builder)
{
    struct profile *profile = builder->profile;
    if (profile->estimated) {
        ARRAY_EACH (run, profile->runs)
            run->cpu_ns = profile_per_run(profile, profile->cpu_ns);
        return;
    }
    if (builder->runs.programs_differ) {
        count_as_one_run(profile);
        profile->gaps |= PROFILE_MIXED_PROGRAMS;
    }
    add_up_processes(builder);
    share_out_missed_runs(builder);
}
