#include "analyzer/view/draft.h"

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
