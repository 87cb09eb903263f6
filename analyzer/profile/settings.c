#include "analyzer/profile/settings.h"

void settings_add_process(struct builder *builder)
{
    const struct gmon_setting *setting = &builder->process->setting;
    if (setting->processor && *setting->processor)
        builder->profile->processor = builder_text(builder, setting->processor);
    if (setting->timeout_ms) {
        builder->profile->timeout_ns = 1e6 * (double)setting->timeout_ms;
        builder_warn(builder, "--timeout ended the program after %g s, so its work is incomplete.",
                     (double)setting->timeout_ms / 1000);
    }
}

static void list_inlined(struct builder *builder, struct module *code)
{
    AUTO_FREE char *names = module_inlined_names(code);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, "\n"));)
        if (*name)
            ARRAY_PUSH(builder->profile->inlined, builder_text(builder, name));
}

static void copy_build(struct builder *builder, const struct profile *earlier, struct profile_module *module)
{
    const struct profile_module *known = &earlier->modules.items[earlier->program];
    module->compiler = builder_text(builder, known->compiler);
    module->flags = builder_text(builder, known->flags);
    module->has_lines = known->has_lines;
    module->has_hooks = known->has_hooks;
    module->shuts_out_runtime = known->shuts_out_runtime;
    ARRAY_EACH (name, earlier->inlined)
        ARRAY_PUSH(builder->profile->inlined, builder_text(builder, *name));
}

void settings_finish(struct builder *builder)
{
    if (builder->profile->program == PROFILE_NONE)
        return;
    struct profile_module *module = &builder->profile->modules.items[builder->profile->program];
    struct module *code = builder->images.items[builder->profile->program].code;
    if (!code || module->is_system)
        return;
    if (builder->request->earlier) {
        copy_build(builder, builder->request->earlier, module);
        return;
    }
    struct module_build build = module_build(code);
    if (build.compiler) {
        AUTO_FREE char *text =
            concat(build.compiler, build.optimization ? " " : NULL, build.optimization, NULL);
        module->compiler = builder_text(builder, text);
        module->flags = builder_text(builder, build.flags);
    }
    module->has_lines = module_info(code)->has_debug_info;
    module->shuts_out_runtime = module_info(code)->is_static && !module_info(code)->has_runtime;
    module->has_hooks = module_info(code)->calls_mcount || module_info(code)->calls_cyg_hooks;
    if (builder->request->list_inlined)
        list_inlined(builder, code);
}
