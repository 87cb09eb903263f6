#include "analyzer/profile/modules.h"
#include "analyzer/profile/places.h"
#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"

static uint32_t add_module(struct builder *builder, struct profile_module module, struct module *code)
{
    AUTO_FREE char *found_at = code ? lrealpath(module_info(code)->path) : NULL;
    module.found_at = builder_text(builder, found_at);
    uint32_t number = builder_module(builder, module);
    builder->images.items[number].code = code;
    return number;
}

void modules_add_program(struct builder *builder, struct module *code)
{
    const struct module_info *info = module_info(code);
    AUTO_FREE char *path = lrealpath(info->path);
    struct profile_module module = {.path = path, .is_executable = info->is_program};
    builder->named_program = builder->profile->program = add_module(builder, module, code);
}

static const char *build_id_of(struct builder *builder, const struct gmon_module *recorded)
{
    AUTO_FREE char *id = xcalloc(recorded->build_id_size + 1, 2);
    for (size_t i = 0; i < recorded->build_id_size; i++)
        snprintf(id + 2 * i, 3, "%02x", recorded->build_id[i]);
    return recorded->build_id_size ? builder_text(builder, id) : NULL;
}

// A build is known by its id wherever it lies, so ranks that ran copies of one program share a module.
static uint32_t *module_slot(struct builder *builder, const struct gmon_module *recorded)
{
    const char *path = recorded->build_id_size ? NULL : builder_text(builder, recorded->path);
    uint32_t index = pair_map_intern(&builder->build_by_id, (uintptr_t)build_id_of(builder, recorded),
                                     (uintptr_t)path, builder->module_of_build.count);
    if (index == builder->module_of_build.count)
        ARRAY_PUSH(builder->module_of_build, PROFILE_NONE);
    return &builder->module_of_build.items[index];
}

static bool has_programs_name(const struct builder *builder, const struct gmon_module *recorded)
{
    const char *name = lbasename(recorded->path);
    return strcmp(name, lbasename(builder->request->program)) == 0 ||
           strcmp(name, lbasename(builder->profile->modules.items[builder->named_program].path)) == 0;
}

static bool is_named_program(struct builder *builder, const struct gmon_module *recorded)
{
    if (builder->named_program == PROFILE_NONE)
        return false;
    enum module_match match = module_matches(builder->images.items[builder->named_program].code, recorded);
    return match == MODULE_SAME_BUILD ||
           (match == MODULE_UNKNOWN_BUILD && has_programs_name(builder, recorded));
}

bool modules_check_program(struct builder *builder, const struct gmon_file *file, const char *path,
                           struct error *err)
{
    if (builder->named_program == PROFILE_NONE)
        return true;
    const struct gmon_module *other = NULL, *namesake = NULL;
    SLICE_EACH (process, file->processes, file->process_count)
        for (size_t i = 1; i < process->module_count; i++) {
            const struct gmon_module *recorded = &process->modules[i];
            if (is_named_program(builder, recorded))
                return true;
            if (has_programs_name(builder, recorded))
                namesake = recorded;
            else if (!other && recorded->flags & GMON_MODULE_EXECUTABLE)
                other = recorded;
        }

    const char *program = builder->request->program;
    if (namesake) {
        builder_warn(builder,
                     "%s is from another build of %s, and this report describes that build. Run the program "
                     "again for a profile of the present one.",
                     path, program);
        builder->told_of_rebuild = true;
    } else if (other) {
        return error_set(err,
                         "%s was written by another program, %s, not by %s\n"
                         "Run %s again to replace it, or see the other program's profile with: hprof %s",
                         path, builder_text(builder, other->path), program, program, path);
    }
    return true;
}

static struct module *open_build(const char *path, const struct gmon_module *recorded, bool *saw_other_build)
{
    struct module *code = NULL;
    struct error ignored;
    if (recorded->flags & GMON_MODULE_VDSO)
        code = module_open_vdso();
    else if (recorded->flags & GMON_MODULE_KERNEL || !module_open(path, &code, &ignored))
        return NULL;
    if (!code || module_matches(code, recorded) != MODULE_OTHER_BUILD)
        return code;
    *saw_other_build = true;
    module_free(code);
    return NULL;
}

// Folders are moved and copied to other machines whole, so a build may lie beside the profile or the program.
static struct module *open_beside(const char *neighbour, const struct gmon_module *recorded)
{
    if (!neighbour || !recorded->build_id_size)
        return NULL;
    AUTO_FREE char *path =
        xasprintf("%.*s%s", (int)(lbasename(neighbour) - neighbour), neighbour, lbasename(recorded->path));
    bool saw_other_build;
    return open_build(path, recorded, &saw_other_build);
}

// The shells, launchers and tools that a run passes through are no more the user's work than libc is.
static bool is_system(const struct gmon_module *recorded, const struct module *code)
{
    static const char *const folders[] = {"/bin/",      "/sbin/",    "/usr/bin/",
                                          "/usr/sbin/", "/usr/lib/", "/usr/libexec/"};
    const struct module_info *info = code ? module_info(code) : NULL;
    if (!(recorded->flags & GMON_MODULE_EXECUTABLE))
        return recorded->flags & (GMON_MODULE_VDSO | GMON_MODULE_KERNEL) ||
               (info ? info->is_system : path_is_system_library(recorded->path));
    if (info && (info->calls_mcount || info->calls_cyg_hooks || info->has_blocks))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
        if (starts_with(recorded->path, folders[i]))
            return true;
    return false;
}

static uint32_t find_module(struct builder *builder, const struct gmon_module *recorded,
                            const char *profile_path)
{
    if (is_named_program(builder, recorded))
        return builder->named_program;

    if (recorded->flags & GMON_MODULE_GENERATED) {
        uint32_t number = add_module(builder, (struct profile_module){.path = recorded->path}, NULL);
        builder->images.items[number].is_generated = true;
        return number;
    }

    bool saw_other_build = false;
    struct module *code = open_build(recorded->path, recorded, &saw_other_build);
    code = code ? code : open_beside(builder->request->program, recorded);
    code = code ? code : open_beside(profile_path, recorded);

    struct profile_module module = {.path = recorded->path,
                                    .is_executable = recorded->flags & GMON_MODULE_EXECUTABLE};
    module.is_system = is_system(recorded, code);
    if (code && builder->request->recorded_names && !module.is_system) {
        module_free(code);
        code = NULL;
    }
    if (!code)
        module.state = saw_other_build ? PROFILE_MODULE_REBUILT : PROFILE_MODULE_MISSING;
    uint32_t number = add_module(builder, module, code);
    builder->images.items[number].is_kernels = recorded->flags & (GMON_MODULE_VDSO | GMON_MODULE_KERNEL);
    return number;
}

// A recording cannot take more names once it has been looked into, so each file gets a new one.
static void drop_recordings(struct builder *builder)
{
    if (builder->recordings.count)
        places_forget(builder);
    ARRAY_EACH (number, builder->recordings) {
        struct image *image = &builder->images.items[*number];
        module_free(image->code);
        image->code = NULL;
        pair_map_free(&image->function_of_source);
    }
    builder->recordings.count = 0;
}

void modules_prepare(struct builder *builder, const struct gmon_file *file, const char *path)
{
    drop_recordings(builder);
    SLICE_EACH (process, file->processes, file->process_count)
        for (uint32_t i = 1; i < process->module_count; i++) {
            uint32_t *number = module_slot(builder, &process->modules[i]);
            if (*number == PROFILE_NONE) {
                *number = find_module(builder, &process->modules[i], path);
                builder->profile->modules.items[*number].build_id =
                    build_id_of(builder, &process->modules[i]);
            }
            struct image *image = &builder->images.items[*number];
            if (builder->profile->modules.items[*number].state == PROFILE_MODULE_FOUND &&
                !image->is_generated)
                continue;
            if (!image->code) {
                image->code = module_from_recording(&process->modules[i]);
                ARRAY_PUSH(builder->recordings, *number);
            }
            module_add_recording(image->code, process, i);
        }
}

uint32_t *modules_of_process(struct builder *builder, const struct gmon_process *process)
{
    uint32_t *modules = xcalloc(process->module_count + 1, sizeof *modules);
    modules[0] = PROFILE_NONE;
    for (size_t i = 1; i < process->module_count; i++)
        modules[i] = *module_slot(builder, &process->modules[i]);
    return modules;
}
