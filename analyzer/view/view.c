#include "analyzer/view/derived.h"
#include "analyzer/view/draft.h"

#include <math.h>

static bool has_user_code(const struct profile *profile)
{
    AUTO_FREE bool *is_under_user = xcalloc(profile->nodes.count, sizeof *is_under_user);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        is_under_user[i] =
            is_under_user[node->parent] || !profile->functions.items[node->function].is_library;
        if (is_under_user[i] && costs_any(&profile->costs, i))
            return true;
    }
    ARRAY_EACH (function, profile->functions)
        if (!function->is_library && function->counted)
            return true;
    return false;
}

static void name_module_rows(struct view *view)
{
    const struct profile *profile = view->profile;
    view->module_rows = xcalloc(profile->modules.count, sizeof *view->module_rows);
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        const char *name = lbasename(module->path);
        const char *form = name[0] == '[' ? "%s" : module->is_system ? "[%s]" : "[libraries in %s]";
        view->module_rows[i] = (struct profile_function){
            .kind = PROFILE_UNNAMED, .name = xasprintf(form, name), .module = i, .is_library = true};
    }
}

struct view *view_create(const struct profile *original, struct view_options options)
{
    const struct metric *metric = options.metric ?: profile_default_metric(original);
    struct view *view = xcalloc(1, sizeof *view);
    view->derived = derived_create(original, metric, &options.narrowing);
    const struct profile *profile = view->profile = view->derived ? &view->derived->profile : original;
    view->metric = &profile->metrics.items[metric->index];
    view->options = options;
    view->options.fold = options.fold && options.narrowing.unit != VIEW_MODULE && has_user_code(profile);
    view->selected_percent = view->derived ? metric_percent(metric, view->metric->whole.amount) : 100;
    name_module_rows(view);

    struct draft draft = {view, profile, .id_count = profile->functions.count + profile->modules.count};
    struct stacks stacks = stacks_as_recorded(view);
    draft_measure(&draft, &stacks);
    draft_count(&draft);
    ARRAY_EACH (each, profile->metrics)
        if (!view_has_stacks(view, each))
            draft_estimate(&draft, each->index);
    draft_order(&draft);
    draft_free(&draft);
    view_find_cycles(view, &stacks);
    stacks_free(&stacks);
    view_read_sources(view);
    return view;
}

void view_free(struct view *view)
{
    if (!view)
        return;
    ARRAY_EACH (line, view->lines)
        free(line->text);
    for (size_t i = 0; i < view->profile->modules.count; i++)
        free((char *)view->module_rows[i].name);
    costs_free(&view->costs.self);
    costs_free(&view->costs.own);
    costs_free(&view->costs.total);
    costs_free(&view->costs.arc_own);
    costs_free(&view->costs.arc_total);
    costs_free(&view->costs.lines);
    free(view->module_rows);
    free(view->rows.items);
    free(view->arcs.items);
    free(view->lines.items);
    free(view->row_of_function);
    free(view->rows_by_total);
    free(view->cycles);
    free(view->cycle_members);
    free(view->arcs_by_callee);
    derived_free(view->derived);
    free(view);
}

double view_own_amount(const struct view *view, const struct view_row *row, const struct metric *metric)
{
    return row ? costs_amount(&view->costs.own, metric->index, row->id) : metric->whole.amount;
}

double view_instructions_per_cycle(const struct view *view, const struct view_row *row)
{
    enum { ENOUGH_SAMPLES = 10 };
    const struct metric *cycles = view->profile->cycles;
    if (!cycles)
        return NAN;
    double amount = view_own_amount(view, row, cycles);
    double samples = row ? costs_at(&view->costs.own, cycles->index, row->id).samples : cycles->whole.samples;
    bool is_known = amount > 0 && (metric_is_exact(cycles) || samples >= ENOUGH_SAMPLES);
    return is_known ? view_own_amount(view, row, view->profile->instructions) / amount : NAN;
}

double view_cost_per_call(const struct view *view, const struct view_row *row)
{
    const struct profile_function *function = row->function;
    if (!function->calls_exact || !function->calls || function->is_cut_short || row->total.amount <= 0)
        return NAN;
    return metric_per_run(view->metric, row->total.amount) /
           profile_per_run(view->profile, (double)function->calls);
}
