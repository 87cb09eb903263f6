// A change is called only on evidence that a drifting machine cannot fake; docs/statistics.md has the rules.
#include "analyzer/compare/verdict.h"
#include "analyzer/compare/measure.h"

#include <math.h>

enum { MOST_WITNESSES = 8, RUNS_FOR_WITNESSES = 3 };

static enum diff_verdict verdict_of(struct interval ratio)
{
    return ratio.high < 1 ? DIFF_LESS : ratio.low > 1 ? DIFF_MORE : DIFF_SAME;
}

static struct diff_change change_of(struct measure before, struct measure after)
{
    struct interval ratio = measure_ratio(before, after);
    return (struct diff_change){
        .amounts = {before.mean, after.mean}, .ratio = ratio, .verdict = verdict_of(ratio)};
}

static bool counts_calls(const struct view *view)
{
    return view->profile->arcs.count;
}

// Without exact calls, a missing row may only mean that no sample fell there.
static enum diff_verdict verdict_on_lone_row(const struct diff *diff, const struct diff_row *row,
                                             enum diff_verdict by_time)
{
    int side = row->rows[DIFF_AFTER] ? DIFF_AFTER : DIFF_BEFORE;
    bool is_certain = row->calls[side] > 0 && counts_calls(diff->views[!side]) &&
                      (row->inlined[!side] || !row->function->was_inlined);
    return !is_certain && by_time == DIFF_SAME ? DIFF_SAME : side == DIFF_AFTER ? DIFF_NEW : DIFF_GONE;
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

static struct diff_change judge(const struct diff *diff, const struct diff_row *row, bool total)
{
    struct measure sides[DIFF_SIDES];
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct view_row *seen = row->rows[side];
        sides[side] = measure_cost(diff->views[side]->profile, diff->views[side]->metric,
                                   !seen   ? NULL
                                   : total ? &seen->total
                                           : &seen->own);
    }
    struct diff_change change = change_of(sides[DIFF_BEFORE], sides[DIFF_AFTER]);
    if (!row->rows[DIFF_BEFORE] || !row->rows[DIFF_AFTER])
        change.verdict = verdict_on_lone_row(diff, row, change.verdict);
    else if (change.verdict == DIFF_SAME)
        judge_by_calls(row, measure_sampled_ratio(sides[DIFF_BEFORE], sides[DIFF_AFTER]), &change);
    return change;
}

static double width_of(struct interval ratio)
{
    return log(ratio.high / ratio.low);
}

static bool is_undecided(const struct diff_row *row)
{
    return row->own.verdict == DIFF_SAME && row->own.amounts[DIFF_BEFORE] > 0 &&
           row->own.amounts[DIFF_AFTER] > 0;
}

static struct interval ratio_against(const struct diff *diff, const struct diff_row *row,
                                     const struct diff_row *other)
{
    struct measure sides[DIFF_SIDES];
    for (int side = 0; side < DIFF_SIDES; side++)
        sides[side] =
            measure_against(diff->views[side]->metric, &row->rows[side]->own, &other->rows[side]->own);
    return measure_relative_ratio(sides[DIFF_BEFORE], sides[DIFF_AFTER]);
}

// A witness rises and falls with the function from run to run, so the machine treats the two alike. If they
// have parted, one has changed: the one that moved further, or the one that parted from several.
static void judge_by_witnesses(const struct diff *diff, struct diff_row *row,
                               struct diff_row *const *candidates, size_t count)
{
    double moved = log(row->own.ratio.value), drift = 0;
    enum diff_verdict direction = moved > 0 ? DIFF_MORE : DIFF_LESS;
    size_t witnesses = 0, against = 0;
    for (size_t i = 0; i < count; i++) {
        if (candidates[i] == row)
            continue;
        struct interval relative = ratio_against(diff, row, candidates[i]);
        if (!(width_of(relative) < 0.75 * width_of(row->own.ratio)))
            continue;
        witnesses++;
        if (verdict_of(relative) == direction) {
            against++;
            drift += log(candidates[i]->own.ratio.value);
        }
    }
    if (2 * against > witnesses && fabs(moved) * (against > 1 ? 2 : 1) > fabs(drift) / (double)against) {
        row->own.verdict = direction;
        row->own.evidence = DIFF_BY_WITNESSES;
    }
}

static void hear_witnesses(struct diff *diff)
{
    for (int side = 0; side < DIFF_SIDES; side++)
        if (diff->views[side]->profile->estimated ||
            diff->views[side]->profile->runs.count < RUNS_FOR_WITNESSES)
            return;
    struct diff_row *candidates[MOST_WITNESSES];
    size_t count = 0;
    for (size_t i = 0; i < diff->views[DIFF_BEFORE]->rows.count && count < MOST_WITNESSES; i++) {
        uint32_t index = diff->row_of[DIFF_BEFORE][i];
        if (index != PROFILE_NONE && is_undecided(&diff->rows.items[index]))
            candidates[count++] = &diff->rows.items[index];
    }
    ARRAY_EACH (row, diff->rows)
        if (is_undecided(row))
            judge_by_witnesses(diff, row, candidates, count);
}

static bool may_have_merged(const struct diff *diff, const struct diff_row *row, int side)
{
    return !row->rows[side] && (row->inlined[side] || diff->hides_inlining[side]);
}

// Where inlined code cannot be told from its container, a caller gains a vanished callee's time.
static void excuse_containers(struct diff *diff, int side)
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

void verdicts_give(struct diff *diff)
{
    const struct view *before = diff->views[DIFF_BEFORE], *after = diff->views[DIFF_AFTER];
    diff->whole = change_of(measure_cost(before->profile, before->metric, &before->metric->whole),
                            measure_cost(after->profile, after->metric, &after->metric->whole));
    diff->elapsed = (struct diff_change){.ratio = {NAN, NAN, NAN}};
    if (!before->profile->estimated && !after->profile->estimated)
        diff->elapsed = change_of(measure_elapsed(before->profile), measure_elapsed(after->profile));
    ARRAY_EACH (row, diff->rows) {
        row->own = judge(diff, row, false);
        row->total = judge(diff, row, true);
    }
    hear_witnesses(diff);
    for (int side = 0; side < DIFF_SIDES; side++)
        excuse_containers(diff, side);
    judge_by_parts(diff);
}
