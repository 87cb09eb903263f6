// A change is called only on evidence that a drifting machine cannot fake; man/hprof.7 has the rules.
#include "analyzer/compare/verdict.h"
#include "analyzer/compare/drift.h"
#include "analyzer/compare/measure.h"

#include <math.h>

// The 5% chance of a false verdict is shared out over all that a diff judges, by Bonferroni's rule. Rows get
// their part in proportion to their cost, so that a hundred trifles do not blur the function that matters.
static const double RISK_OF_ROWS = 0.03, RISK_OF_TOTALS = 0.005, RISK_OF_WHOLE = 0.01,
                    RISK_OF_ELAPSED = 0.005;
static const double INTERIM_RISK = 0.125; // What a look between runs may take of each.

static enum diff_verdict verdict_of(struct interval ratio)
{
    return ratio.high < 1 ? DIFF_LESS : ratio.low > 1 ? DIFF_MORE : DIFF_SAME;
}

static double factor_for(const struct diff *diff, double risk)
{
    return normal_factor(diff->options.is_interim ? INTERIM_RISK * risk : risk);
}

// One cost on both sides.
struct pair {
    const struct cost *costs[DIFF_SIDES]; // NULL on a side that lacks it.
    struct measure measures[DIFF_SIDES];
};

static struct pair pair_of(const struct diff *diff, const struct cost *before, const struct cost *after)
{
    struct pair pair = {.costs = {before, after}};
    for (int side = 0; side < DIFF_SIDES; side++)
        pair.measures[side] =
            measure_cost(diff->views[side]->profile, diff->views[side]->metric, pair.costs[side]);
    return pair;
}

static struct diff_change change_of(const struct diff *diff, const struct pair *pair, double z)
{
    struct measure before = pair->measures[DIFF_BEFORE], after = pair->measures[DIFF_AFTER];
    struct interval ratio =
        diff->options.is_paired && pair->costs[DIFF_BEFORE] && pair->costs[DIFF_AFTER]
            ? measure_paired_ratio(
                  before, after,
                  noise_of_ratio(diff_metric(diff), pair->costs[DIFF_AFTER], pair->costs[DIFF_BEFORE]), z)
            : drift_allow_for(measure_ratio(before, after, z), diff->drift);
    return (struct diff_change){
        .amounts = {before.mean, after.mean}, .ratio = ratio, .verdict = verdict_of(ratio)};
}

// A missing row may only mean that no sample fell there. A count says more, unless it is chance too: that of
// a function that only some runs call, or that one build called on one occasion and not on a like one.
static enum diff_verdict verdict_on_lone_row(const struct diff *diff, const struct diff_row *row,
                                             enum diff_verdict by_time)
{
    int side = row->rows[DIFF_AFTER] ? DIFF_AFTER : DIFF_BEFORE;
    bool is_counted = row->calls[side] >= 1 && diff->views[!side]->profile->arcs.count &&
                      (row->inlined[!side] || !row->function->was_inlined) &&
                      !(row->is_same_build && drift_arguments_agree(diff));
    return !is_counted && by_time == DIFF_SAME ? DIFF_SAME : side == DIFF_AFTER ? DIFF_NEW : DIFF_GONE;
}

// The machine cannot change a count. Time that has gone at least half as far the same way is no accident.
static void judge_by_calls(const struct diff_row *row, struct interval sampled, struct diff_change *change)
{
    if (!row->rows[DIFF_BEFORE]->function->calls_exact || !row->rows[DIFF_AFTER]->function->calls_exact ||
        row->inlined[DIFF_BEFORE] || row->inlined[DIFF_AFTER])
        return;
    double calls = log(row->calls[DIFF_AFTER] / row->calls[DIFF_BEFORE]);
    if (fabs(calls) >= log(1.1) && log(sampled.value) / calls >= 0.5 && verdict_of(sampled) != DIFF_SAME) {
        change->verdict = verdict_of(sampled);
        change->evidence = DIFF_BY_CALLS;
    }
}

static const struct cost *cost_of(const struct diff_row *row, int side, bool total)
{
    return !row->rows[side] ? NULL : total ? &row->rows[side]->total : &row->rows[side]->own;
}

// Its shares of both sides, added up.
static double weight_of(const struct diff *diff, const struct diff_row *row, bool total)
{
    double weight = 0;
    for (int side = 0; side < DIFF_SIDES; side++)
        weight += row->rows[side] ? view_share(diff->views[side], cost_of(row, side, total)) : 0;
    return weight;
}

static struct diff_change judge(const struct diff *diff, const struct diff_row *row, bool total, double z)
{
    struct pair pair = pair_of(diff, cost_of(row, DIFF_BEFORE, total), cost_of(row, DIFF_AFTER, total));
    struct diff_change change = change_of(diff, &pair, z);
    if (!row->rows[DIFF_BEFORE] || !row->rows[DIFF_AFTER])
        change.verdict = verdict_on_lone_row(diff, row, change.verdict);
    else if (change.verdict == DIFF_SAME)
        judge_by_calls(row, measure_sampled_ratio(pair.measures[DIFF_BEFORE], pair.measures[DIFF_AFTER], z),
                       &change);
    return change;
}

static void judge_rows(struct diff *diff, bool total, double risk)
{
    double weights = 0;
    ARRAY_EACH (row, diff->rows)
        weights += weight_of(diff, row, total);
    ARRAY_EACH (row, diff->rows) {
        double weight = weight_of(diff, row, total);
        double z = weight > 0 ? factor_for(diff, risk * weight / weights) : NORMAL_95;
        *(total ? &row->total : &row->own) = judge(diff, row, total, z);
    }
}

static bool may_have_merged(const struct diff *diff, const struct diff_row *row, int side)
{
    return !row->rows[side] && (row->inlined[side] || diff->hides_inlining[side]);
}

// Where inlined code cannot be told from its container, a caller gains a vanished callee's time.
static void judge_containers_by_totals(struct diff *diff, int side)
{
    ARRAY_EACH (arc, diff->views[side]->arcs) {
        uint32_t from = diff->row_of[side][arc->caller], to = diff->row_of[side][arc->callee];
        if (from == PROFILE_NONE || to == PROFILE_NONE)
            continue;
        struct diff_row *caller = &diff->rows.items[from];
        if (may_have_merged(diff, &diff->rows.items[to], !side) && arc->total > 0 &&
            caller->total.verdict != caller->own.verdict &&
            caller->own.verdict == (side == DIFF_BEFORE ? DIFF_MORE : DIFF_LESS)) {
            caller->own.verdict = caller->total.verdict;
            caller->own.evidence = DIFF_BY_TOTAL;
        }
    }
}

// A function can change beyond doubt while the sum moves no more than drift could explain.
static void judge_by_parts(struct diff *diff)
{
    ARRAY_EACH (row, diff->rows)
        if (row->own.verdict != DIFF_SAME && row->own.evidence != DIFF_BY_TOTAL &&
            !may_have_merged(diff, row, DIFF_BEFORE) && !may_have_merged(diff, row, DIFF_AFTER))
            diff->changed += row->own.amounts[DIFF_AFTER] - row->own.amounts[DIFF_BEFORE];
    struct diff_change *whole = &diff->whole;
    double moved = whole->amounts[DIFF_AFTER] - whole->amounts[DIFF_BEFORE];
    if (whole->verdict == DIFF_SAME && diff->changed / moved >= 0.5 && moved / diff->changed >= 0.5 &&
        fabs(diff->changed) >= 0.1 * whole->amounts[DIFF_BEFORE]) {
        whole->verdict = moved > 0 ? DIFF_MORE : DIFF_LESS;
        whole->evidence = DIFF_BY_PARTS;
    }
}

// The part of the elapsed time that may have gone into waiting for a CPU.
static double queued_share(const struct profile *profile)
{
    double queued_ns = 0;
    ARRAY_EACH (thread, profile->threads)
        queued_ns += thread->queued_ns;
    return queued_ns > 0 ? queued_ns / fmax(profile->elapsed_ns, queued_ns + profile->cpu_ns) : 0;
}

static struct diff_change judge_elapsed(const struct diff *diff)
{
    const struct profile *before = diff->views[DIFF_BEFORE]->profile,
                         *after = diff->views[DIFF_AFTER]->profile;
    if (before->estimated || after->estimated)
        return (struct diff_change){.ratio = {NAN, NAN, NAN}};
    struct cost costs[] = {measure_elapsed_cost(before), measure_elapsed_cost(after)};
    struct pair pair = {{&costs[DIFF_BEFORE], &costs[DIFF_AFTER]},
                        {measure_elapsed(before), measure_elapsed(after)}};
    struct diff_change change = change_of(diff, &pair, factor_for(diff, RISK_OF_ELAPSED));
    if (!diff->options.is_paired) {
        change.ratio.low *= 1 - queued_share(after);
        change.ratio.high /= 1 - queued_share(before);
        change.verdict = verdict_of(change.ratio);
    }
    return change;
}

void verdicts_give(struct diff *diff)
{
    diff->drift = drift_shared_by_all(diff);
    struct pair whole =
        pair_of(diff, &diff->views[DIFF_BEFORE]->metric->whole, &diff->views[DIFF_AFTER]->metric->whole);
    diff->whole = change_of(diff, &whole, factor_for(diff, RISK_OF_WHOLE));
    diff->elapsed = judge_elapsed(diff);
    judge_rows(diff, false, RISK_OF_ROWS);
    judge_rows(diff, true, RISK_OF_TOTALS);
    for (int side = 0; side < DIFF_SIDES; side++)
        judge_containers_by_totals(diff, side);
    judge_by_parts(diff);
}
