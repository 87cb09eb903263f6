#include "analyzer/view/draft.h"

#include <math.h>

static bool has_user_code(const struct profile *profile)
{
    for (size_t i = 1; i < profile->nodes.count; i++)
        if (!profile->functions.items[profile->nodes.items[i].function].is_library)
            return true;
    ARRAY_EACH (function, profile->functions)
        if (!function->is_library && function->counted)
            return true;
    return false;
}

static void add_blank_rows(struct view *view)
{
    const struct profile *profile = view->profile;
    ARRAY_EACH (function, profile->functions)
        ARRAY_PUSH(view->rows, (struct view_row){.function = function, .id = view->rows.count});
    view->module_rows = xcalloc(profile->modules.count, sizeof *view->module_rows);
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        const char *name = lbasename(module->path);
        view->module_rows[i] =
            (struct profile_function){.kind = PROFILE_UNNAMED,
                                      .name = xasprintf(name[0] == '['      ? "%s"
                                                        : module->is_system ? "[%s]"
                                                                            : "[libraries in %s]",
                                                        name),
                                      .module = i,
                                      .is_library = true};
        ARRAY_PUSH(view->rows, (struct view_row){.function = &view->module_rows[i], .id = view->rows.count});
    }
}

struct view *view_create(const struct profile *profile, struct view_options options)
{
    struct view *view = xcalloc(1, sizeof *view);
    view->profile = profile;
    view->options = options;
    view->options.fold = options.fold && has_user_code(profile);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        profile_cost_add(&view->whole, &node->self);
        if (profile->functions.items[node->function].kind == PROFILE_UNSAMPLED)
            view->unsampled_ns += node->self.ns;
    }
    add_blank_rows(view);

    struct draft draft = {.view = view, .profile = profile};
    if (!profile->estimated)
        draft_measure(&draft);
    draft_count(&draft);
    if (profile->estimated)
        draft_estimate(&draft);
    draft_order(&draft);
    draft_free(&draft);
    view_find_cycles(view);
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
    free(view->module_rows);
    free(view->rows.items);
    free(view->arcs.items);
    free(view->lines.items);
    free(view->row_of_function);
    free(view->rows_by_total);
    free(view->cycles);
    free(view->cycle_members);
    free(view->arcs_by_callee);
    free(view);
}

double view_percent(const struct view *view, double ns)
{
    return view->whole.ns > 0 ? 100 * ns / view->whole.ns : 0;
}

// A share is p = sum(w x) / sum(w), where w is a sample's weight and x says whether it fell in the part. Its
// variance is sum(w^2 (x - p)^2) / sum(w)^2, and n equal samples would have p (1 - p) / n: equating the two
// gives the effective n. That is optimistic for a part that only light samples happened to hit, so n is held
// to Kish's sum(w)^2 / sum(w^2). Agresti and Coull's interval then stays honest for few samples and near 0
// or 1.
double view_margin(const struct view *view, const struct profile_cost *part)
{
    const double z = 1.96;
    double sampled_ns = view->whole.ns - view->unsampled_ns;
    if (sampled_ns <= 0 || view->whole.square_ns <= 0)
        return 0;
    double p = part->square_ns > 0 ? fmin(part->ns / sampled_ns, 1) : 0;
    double outside = fmax(view->whole.square_ns - part->square_ns, 0);
    double variance = (part->square_ns * (1 - p) * (1 - p) + outside * p * p) / (sampled_ns * sampled_ns);
    double n = sampled_ns * sampled_ns / view->whole.square_ns;
    if (variance > 0 && p < 1 - 1e-9)
        n = fmin(n, p * (1 - p) / variance);
    double centre = (n * p + z * z / 2) / (n + z * z);
    return z * sqrt(centre * (1 - centre) / (n + z * z)) * view_percent(view, sampled_ns);
}
