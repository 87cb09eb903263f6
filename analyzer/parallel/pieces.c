#include "analyzer/parallel/pieces.h"
#include "analyzer/parallel/sites.h"
#include "analyzer/util/pair_map.h"

// Threads with less of the CPU time only stand by, as a monitor does. Their sleep is no part of the job.
static const double least_cpu_share = 0.02;
// A function is shared if all threads but its busiest have this much of its time,
static const double least_shared = 0.02;
// and it runs beside other work if this much of its time does.
static const double least_overlap = 0.1;
// A damaged file can claim any length of time. Later steps are put into the last period.
enum { MOST_PERIODS = 1000000 };

static bool *find_bystanders(const struct profile *profile)
{
    struct pair_map first_of_routine = {0};
    AUTO_FREE uint32_t *groups = xcalloc(profile->threads.count, sizeof *groups);
    AUTO_FREE double *cpu_ns = xcalloc(profile->threads.count, sizeof *cpu_ns);
    double whole_ns = 0;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        groups[i] =
            pair_map_intern(&first_of_routine, (uintptr_t)profile->threads.items[i].start_routine, 0, i);
        cpu_ns[groups[i]] += profile->threads.items[i].cpu_ns;
        whole_ns += profile->threads.items[i].cpu_ns;
    }
    pair_map_free(&first_of_routine);
    bool *stands_by = xcalloc(profile->threads.count, sizeof *stands_by);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        stands_by[i] = cpu_ns[groups[i]] < least_cpu_share * whole_ns;
    return stands_by;
}

struct piece_source piece_source_create(const struct profile *profile)
{
    return (struct piece_source){profile, lanes_create(profile, (struct time_span){0}),
                                 sites_of_nodes(profile), find_bystanders(profile)};
}

void piece_source_free(struct piece_source *source)
{
    lanes_free(&source->lanes);
    free(source->sites);
    free(source->stands_by);
}

// Work counts as parallel until mark_serial_work has seen all of it.
static enum piece_kind kind_of(const struct piece_source *source, const struct lane_step *step)
{
    bool is_blocked = step->state == LANE_BLOCKED;
    if (step->state == LANE_QUEUED)
        return PIECE_QUEUED;
    if (is_blocked && !source->sites[step->node])
        return PIECE_ASLEEP;
    switch (source->profile->nodes.items[step->node].activity) {
    case ACTIVITY_LOCKING:
    case ACTIVITY_SPIN_LOCKING:
        return PIECE_LOCK;
    case ACTIVITY_SYNCHRONISING:
        return is_blocked ? PIECE_ASLEEP : PIECE_SPINNING;
    case ACTIVITY_STARTING_MPI:
        return PIECE_MPI_START;
    case ACTIVITY_MESSAGING:
    case ACTIVITY_AWAITING_MESSAGE:
        return PIECE_MESSAGE;
    default:
        return is_blocked && source->stands_by[source->lanes.lanes.items[step->lane].thread] ? PIECE_ASLEEP
                                                                                             : PIECE_PARALLEL;
    }
}

static void add_step(piece_list *pieces, const struct piece_source *source, const struct lane_step *step,
                     double cpu_scale)
{
    uint32_t site = source->sites[step->node];
    struct piece piece = {.period = (uint32_t)MIN(step->start_ns / PERIOD_NS, MOST_PERIODS),
                          .lane = step->lane,
                          .node = step->node,
                          .site = site ?: step->node,
                          .kind = kind_of(source, step),
                          .is_blocked = step->state >= LANE_BLOCKED,
                          .has_site = site};
    double left_ns = step->ns * (piece.is_blocked ? 1 : cpu_scale), start_ns = step->start_ns;
    for (; left_ns > 0; piece.period++) {
        double period_end_ns = (piece.period + 1.0) * PERIOD_NS;
        bool is_last = step->end_ns <= period_end_ns || piece.period == MOST_PERIODS;
        piece.ns = is_last ? left_ns : left_ns * (period_end_ns - start_ns) / (step->end_ns - start_ns);
        left_ns -= piece.ns;
        start_ns = period_end_ns;
        struct piece *last = pieces->count ? &pieces->items[pieces->count - 1] : NULL;
        if (last && last->period == piece.period && last->lane == piece.lane && last->node == piece.node &&
            last->is_blocked == piece.is_blocked)
            last->ns += piece.ns;
        else
            ARRAY_PUSH(*pieces, piece);
    }
}

static int by_period_then_lane(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return COMPARE(a->period, b->period) ?: COMPARE(a->lane, b->lane) ?: COMPARE(a->node, b->node);
}

// One function's work, either in a team of threads or in main threads outside any.
struct usage {
    double ns, busiest_lane_ns;
    double overlapped_ns; // While other threads worked too.
};

struct usages {
    const struct piece_source *source;
    struct usage *items; // Two for each function; see usage_of.
    bool main_joins_team;
};

static bool is_in_team(const struct piece_source *source, const struct piece *piece)
{
    return source->profile->nodes.items[piece->site].is_in_team ||
           !lane_is_main(source->profile, &source->lanes.lanes.items[piece->lane]);
}

static struct usage *usage_of(const struct usages *usages, const struct piece *piece, bool in_team)
{
    return &usages->items[2 * (size_t)piece_function(usages->source->profile, piece) + in_team];
}

static void measure_sharing(struct usages *usages, const piece_list *pieces)
{
    const struct piece_source *source = usages->source;
    struct pair_map by_lane = {0};
    AUTO_FREE double *lane_ns = xcalloc(pieces->count, sizeof *lane_ns);
    ARRAY_EACH (piece, *pieces) {
        if (!piece_is_work(piece))
            continue;
        bool in_team = is_in_team(source, piece);
        struct usage *usage = usage_of(usages, piece, in_team);
        double *sum =
            &lane_ns[pair_map_intern(&by_lane, (uintptr_t)usage, piece->lane, piece - pieces->items)];
        *sum += piece->ns;
        usage->ns += piece->ns;
        usage->busiest_lane_ns = MAX(usage->busiest_lane_ns, *sum);
        usages->main_joins_team |=
            in_team && lane_is_main(source->profile, &source->lanes.lanes.items[piece->lane]);
    }
    pair_map_free(&by_lane);
}

static void measure_overlap(struct usages *usages, const piece_list *pieces)
{
    AUTO_FREE double *lane_ns = xcalloc(usages->source->lanes.lanes.count, sizeof *lane_ns);
    for (size_t first = 0, end = 0; first < pieces->count; first = end) {
        double period_ns = 0;
        for (; end < pieces->count && pieces->items[end].period == pieces->items[first].period; end++) {
            double ns = piece_is_work(&pieces->items[end]) ? pieces->items[end].ns : 0;
            lane_ns[pieces->items[end].lane] += ns;
            period_ns += ns;
        }
        for (const struct piece *piece = &pieces->items[first]; piece < &pieces->items[end]; piece++)
            if (piece_is_work(piece))
                usage_of(usages, piece, is_in_team(usages->source, piece))->overlapped_ns +=
                    piece->ns * MIN(period_ns / lane_ns[piece->lane] - 1, 1);
        for (size_t i = first; i < end; i++)
            lane_ns[pieces->items[i].lane] = 0;
    }
}

static bool is_parallel(const struct usages *usages, const struct piece *piece)
{
    bool in_team = is_in_team(usages->source, piece);
    const struct usage *usage = usage_of(usages, piece, in_team);
    if (usage->ns - usage->busiest_lane_ns >= least_shared * usage->ns)
        return true;
    // Without OpenMP or TBB, a main thread takes part by calling what its threads call, while they do.
    bool may_take_part = in_team || (!usages->main_joins_team && usage_of(usages, piece, true)->ns > 0);
    return may_take_part && usage->overlapped_ns >= least_overlap * usage->ns;
}

static void mark_serial_work(const struct piece_source *source, piece_list *pieces)
{
    struct usages usages = {source,
                            .items = xcalloc(2 * source->profile->functions.count, sizeof(struct usage))};
    measure_sharing(&usages, pieces);
    measure_overlap(&usages, pieces);
    ARRAY_EACH (piece, *pieces)
        if (piece_is_work(piece) && !is_parallel(&usages, piece))
            piece->kind = PIECE_SERIAL;
    free(usages.items);
}

piece_list pieces_of_run(const struct piece_source *source, uint32_t run)
{
    // The profiler's own time, and time without a stack, also kept the threads busy.
    const struct profile *profile = source->profile;
    double sampled_ns = profile->runs.items[run].sampled_ns, cpu_ns = 0;
    ARRAY_EACH (thread, profile->threads)
        cpu_ns += profile->processes.items[thread->process].run == run ? thread->cpu_ns : 0;
    double cpu_scale = sampled_ns > 0 ? cpu_ns / sampled_ns : 1;
    piece_list pieces = {0};
    ARRAY_EACH (lane, source->lanes.lanes)
        for (uint32_t i = 0; lane->run == run && i < lane->count; i++)
            add_step(&pieces, source, &source->lanes.steps.items[lane->first + i], cpu_scale);
    ARRAY_SORT(pieces, by_period_then_lane);
    mark_serial_work(source, &pieces);
    return pieces;
}
