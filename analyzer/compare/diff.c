#include "analyzer/compare/match.h"
#include "analyzer/compare/verdict.h"

#include <hashtab.h>
#include <math.h>

static bool has_build(const struct profile *profile, const char *build_id)
{
    ARRAY_EACH (module, profile->modules)
        if (build_id && module->build_id && strcmp(module->build_id, build_id) == 0)
            return true;
    return false;
}

static void pair_rows(struct diff *diff)
{
    match_list functions = {0};
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct view *view = diff->views[side];
        diff->row_of[side] = match_view(&functions, view);
        while (diff->rows.count < functions.count)
            ARRAY_PUSH(diff->rows, (struct diff_row){.calls = {NAN, NAN}});
        for (size_t i = 0; i < view->rows.count; i++) {
            if (diff->row_of[side][i] == PROFILE_NONE)
                continue;
            struct diff_row *row = &diff->rows.items[diff->row_of[side][i]];
            row->rows[side] = &view->rows.items[i];
            row->function = row->rows[side]->function;
            row->has_namesake |= row->rows[side]->has_namesake;
            uint32_t module = row->function->module;
            row->is_same_build =
                module != PROFILE_NONE &&
                has_build(diff->views[!side]->profile, view->profile->modules.items[module].build_id);
            if (row->function->counted)
                row->calls[side] = profile_per_run(view->profile, (double)row->function->calls);
        }
    }
    free(functions.items);
}

static int names_equal(const void *a, const void *b)
{
    return strcmp(a, b) == 0;
}

// Inlining is news if a side has no calls of a function, or fewer, where the other has its own copy.
static void find_inlining(struct diff *diff, int side)
{
    const struct profile *profile = diff->views[side]->profile;
    if (profile->program != PROFILE_NONE) {
        const struct profile_module *program = profile_program(profile);
        diff->hides_inlining[side] = !program->has_lines && !profile->inlined.count &&
                                     !(program->compiler && strstr(program->compiler, "-O0"));
    }
    htab_t names = htab_create(16, htab_hash_string, names_equal, NULL);
    ARRAY_EACH (name, profile->inlined)
        *htab_find_slot(names, *name, INSERT) = (void *)*name;
    ARRAY_EACH (row, diff->rows) {
        const struct view_row *here = row->rows[side], *there = row->rows[!side];
        bool is_inlined = (here && here->function->was_inlined) || htab_find(names, row->function->name);
        bool lost_calls = isnan(row->calls[!side])
                              ? there && !there->function->was_inlined && there->function->address
                              : !(row->calls[side] >= (1 - DIFF_CALLS_JITTER) * row->calls[!side]);
        row->inlined[side] = is_inlined && lost_calls && !row->is_same_build &&
                             !(here && here->function->calls_exact && here->function->counted_inline);
        // A function of a counted program that has no row was not called.
        if (!here && !is_inlined && row->calls[!side] > 0 && profile->arcs.count)
            row->calls[side] = 0;
    }
    htab_delete(names);
}

static double size_of(const struct diff_row *row)
{
    return fabs(row->own.amounts[DIFF_AFTER] - row->own.amounts[DIFF_BEFORE]);
}

static int by_importance(const void *left, const void *right)
{
    const struct diff_row *a = left, *b = right;
    return COMPARE(size_of(b), size_of(a)) ?: COMPARE(b->own.amounts[DIFF_AFTER], a->own.amounts[DIFF_AFTER])
        ?: strcmp(a->function->name, b->function->name) ?: COMPARE(a->function->address, b->function->address);
}

static void order_rows(struct diff *diff)
{
    ARRAY_SORT(diff->rows, by_importance);
    for (uint32_t i = 0; i < diff->rows.count; i++)
        for (int side = 0; side < DIFF_SIDES; side++)
            if (diff->rows.items[i].rows[side])
                diff->row_of[side][diff->rows.items[i].rows[side] - diff->views[side]->rows.items] = i;
}

struct diff *diff_create(const struct view *before, const struct view *after, struct diff_options options)
{
    struct diff *diff = xcalloc(1, sizeof *diff);
    diff->options = options;
    diff->views[DIFF_BEFORE] = before;
    diff->views[DIFF_AFTER] = after;
    pair_rows(diff);
    for (int side = 0; side < DIFF_SIDES; side++)
        find_inlining(diff, side);
    verdicts_give(diff);
    order_rows(diff);
    notes_add(diff);
    return diff;
}

void diff_free(struct diff *diff)
{
    if (!diff)
        return;
    ARRAY_EACH (note, diff->notes)
        free(*note);
    free(diff->notes.items);
    free(diff->rows.items);
    for (int side = 0; side < DIFF_SIDES; side++)
        free(diff->row_of[side]);
    free(diff);
}

// `precision` is how far the ratio may still be from its estimate, as a part of it.
static bool is_known(const struct diff_change *change, double precision)
{
    return change->verdict != DIFF_SAME || !(change->ratio.high > change->ratio.low * pow(1 + precision, 2));
}

bool diff_is_settled(const struct diff *diff)
{
    enum { LEAST_RUNS = 5 };
    const double least_change = 0.01, leading_share = 0.1, of_whole = 0.02, of_leaders = 0.04;
    if (!metric_is_exact(diff_metric(diff)) && diff_metric(diff)->runs < LEAST_RUNS)
        return false;
    double before = diff->whole.amounts[DIFF_BEFORE], after = diff->whole.amounts[DIFF_AFTER];
    if (fabs(diff->changed) > fmax(least_change * before, fabs(after - before) / 2))
        return true;
    bool is_settled = is_known(&diff->whole, of_whole);
    ARRAY_EACH (row, diff->rows)
        if (row->own.amounts[DIFF_BEFORE] > leading_share * before ||
            row->own.amounts[DIFF_AFTER] > leading_share * after)
            is_settled &= is_known(&row->own, of_leaders);
    return is_settled;
}

const char *diff_verdict_name(const struct metric *metric, enum diff_verdict verdict)
{
    static const char *const of_cpu[] = {"same", "faster", "slower", "new", "gone"};
    static const char *const of_others[] = {"same", "less", "more", "new", "gone"};
    return (metric->index == METRIC_CPU ? of_cpu : of_others)[verdict];
}
