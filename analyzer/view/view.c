#include "analyzer/view/derived.h"
#include "analyzer/view/draft.h"
#include "analyzer/view/stacks.h"

static bool has_user_code(const struct profile *profile)
{
    AUTO_FREE bool *is_under_user = xcalloc(profile->nodes.count, sizeof *is_under_user);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        is_under_user[i] =
            is_under_user[node->parent] || !profile->functions.items[node->function].is_library;
        if (is_under_user[i] && !profile_cost_is_empty(&node->self))
            return true;
    }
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

static double selected_percent(const struct view *view, const struct profile *original)
{
    double whole = 0;
    ARRAY_EACH (node, original->nodes)
        whole += profile_cost_rank(original, &node->self);
    return whole > 0 ? 100 * view_amount(view, &view->whole) / whole : 0;
}

struct view *view_create(const struct profile *original, struct view_options options)
{
    struct view *view = xcalloc(1, sizeof *view);
    view->derived = derived_create(original, &options.narrowing);
    const struct profile *profile = view->profile = view->derived ? &view->derived->profile : original;
    view->options = options;
    view->options.fold = options.fold && options.narrowing.unit != VIEW_MODULE && has_user_code(profile);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        profile_cost_add(&view->whole, &node->self);
        if (profile->functions.items[node->function].kind == PROFILE_UNSAMPLED)
            view->unsampled_ns += node->self.ns;
    }
    view->selected_percent = view->derived ? selected_percent(view, original) : 100;
    add_blank_rows(view);

    struct draft draft = {.view = view, .profile = profile};
    if (view_has_stacks(view))
        draft_measure(&draft);
    draft_count(&draft);
    if (!view_has_stacks(view))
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
    derived_free(view->derived);
    free(view);
}

double view_amount(const struct view *view, const struct profile_cost *cost)
{
    return profile_cost_rank(view->profile, cost);
}

double view_share(const struct view *view, const struct profile_cost *cost)
{
    double whole = view_amount(view, &view->whole);
    return whole > 0 ? 100 * view_amount(view, cost) / whole : 0;
}

double view_percent(const struct view *view, double ns)
{
    return view->whole.ns > 0 ? 100 * ns / view->whole.ns : 0;
}
