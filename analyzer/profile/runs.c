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
        tally->expected =
            MAX(in_file.count * (has_ranks ? 1 : builder->request->path_count), PROFILE_BATCHES);
    pair_map_free(&in_file);
}

// A rank's first appearance belongs to the first run, its second to the second, and so on.
static uint32_t run_of_process(struct builder *builder, uint32_t program)
{
    struct run_tally *tally = &builder->runs;
    const struct gmon_process *process = builder->process;
    uint32_t rank = pair_map_intern(&tally->series_of_rank, (uint32_t)process->rank, 0, tally->series.count);
    if (rank == tally->series.count)
        ARRAY_PUSH(tally->series, (struct run_series){.program = program});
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

uint32_t runs_enter(struct builder *builder, uint32_t program)
{
    struct profile *profile = builder->profile;
    uint32_t run = run_of_process(builder, program);
    if (run == profile->runs.count) {
        size_t expected = builder->runs.expected;
        ARRAY_PUSH(profile->runs, (struct profile_run){.batch = run % expected * PROFILE_BATCHES / expected});
    }
    builder->runs.current = run;
    builder->runs.batch = profile->runs.items[run].batch;
    return run;
}

static void count_as_one_run(struct profile *profile)
{
    profile->runs.count = 0;
    ARRAY_PUSH(profile->runs, (struct profile_run){0});
    ARRAY_EACH (process, profile->processes)
        process->run = 0;
    ARRAY_EACH (node, profile->nodes) {
        memset(node->self.batch_ns, 0, sizeof node->self.batch_ns);
        node->self.batch_ns[0] = (float)node->self.ns;
    }
}

// There is a lifetime for each process, in the same order.
static void add_up_processes(struct builder *builder)
{
    struct profile *profile = builder->profile;
    AUTO_FREE struct lifetime *spans = xcalloc(profile->runs.count, sizeof *spans);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        struct profile_run *run = &profile->runs.items[process->run];
        struct lifetime life = builder->lifetimes.items[i], *span = &spans[process->run];
        span->start_ns = span->end_ns ? MIN(span->start_ns, life.start_ns) : life.start_ns;
        span->end_ns = MAX(span->end_ns, life.end_ns);
        run->elapsed_ns = (double)(span->end_ns - span->start_ns);
        run->cpu_ns += process->cpu_ns;
    }
}

static void stretch(const struct builder *builder, uint32_t node, struct profile_cost *cost,
                    double factors[2][PROFILE_BATCHES])
{
    const double *factor = factors[builder->profile->nodes.items[node].function == builder->unsampled];
    double before = 0, after = 0;
    for (int i = 0; i < PROFILE_BATCHES; i++) {
        before += cost->batch_ns[i];
        after += cost->batch_ns[i] * factor[i];
        cost->batch_ns[i] = (float)(cost->batch_ns[i] * factor[i]);
    }
    double mean = before > 0 ? after / before : 1;
    cost->ns *= mean;
    cost->system_ns *= mean;
    cost->square_ns *= mean * mean;
}

// The timer fires once a tick, so most runs of a very short program get no sample. Which runs do is chance,
// and their samples stand for the others of their batch.
static void share_out_missed_runs(struct builder *builder)
{
    enum { MISSED_BY_CHANCE_NS = 12000000 };
    struct profile *profile = builder->profile;
    double sampled[PROFILE_BATCHES] = {0}, unsampled[PROFILE_BATCHES] = {0}, missed[PROFILE_BATCHES] = {0};
    ARRAY_EACH (run, profile->runs) {
        sampled[run->batch] += run->sampled_ns;
        unsampled[run->batch] += run->unsampled_ns;
        missed[run->batch] +=
            run->sampled_ns == 0 && run->unsampled_ns < MISSED_BY_CHANCE_NS ? run->unsampled_ns : 0;
    }
    double factors[2][PROFILE_BATCHES]; // For samples, and for [unsampled].
    bool any = false;
    for (int i = 0; i < PROFILE_BATCHES; i++) {
        bool moves = sampled[i] > 0 && missed[i] > 0;
        factors[0][i] = moves ? 1 + missed[i] / sampled[i] : 1;
        factors[1][i] = moves ? 1 - missed[i] / unsampled[i] : 1;
        any |= moves;
    }
    if (!any || profile->event_count || profile->rank_count)
        return;
    for (uint32_t node = 1; node < profile->nodes.count; node++)
        stretch(builder, node, &profile->nodes.items[node].self, factors);
    ARRAY_EACH (slice, profile->slices)
        stretch(builder, slice->node, &slice->cost, factors);
}

void runs_finish(struct builder *builder)
{
    struct profile *profile = builder->profile;
    if (profile->estimated) {
        // Every classic file is a run, but nothing keeps their times apart.
        count_as_one_run(profile);
        profile->runs.items[0].cpu_ns = profile->cpu_ns / (double)profile->file_count;
        while (profile->runs.count < profile->file_count)
            ARRAY_PUSH(profile->runs, profile->runs.items[0]);
    } else {
        if (builder->runs.programs_differ) {
            count_as_one_run(profile);
            profile->gaps |= PROFILE_MIXED_PROGRAMS;
        }
        add_up_processes(builder);
        share_out_missed_runs(builder);
    }
    ARRAY_EACH (run, profile->runs)
        profile->batch_runs[run->batch]++;
}
