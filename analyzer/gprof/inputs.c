#include "analyzer/gprof/inputs.h"
#include "analyzer/grind/file.h"

#include "analyzer/profile/load_address.h"
#include "analyzer/profile/mismatch.h"
#include "analyzer/util/text.h"
#include "gmon/read.h"

// The executable that the classic records describe: that of the run's first process. NULL if unknown.
static const struct gmon_module *first_executable(const struct gmon_file *file)
{
    const struct gmon_process *first = NULL;
    for (size_t i = 0; i < file->process_count; i++)
        if (!first || file->processes[i].start_ns < first->start_ns)
            first = &file->processes[i];
    for (size_t i = 1; first && i < first->module_count; i++)
        if (first->modules[i].flags & GMON_MODULE_EXECUTABLE)
            return &first->modules[i];
    return NULL;
}

static void open_program(struct gprof_inputs *inputs, const char *path)
{
    module_free(inputs->program);
    if (!module_open(path, &inputs->program, &inputs->program_error))
        inputs->program = NULL;
}

static bool fail_for_program(const struct gprof_inputs *inputs, struct error *err)
{
    return error_set(err, "%s", inputs->program_error.text);
}

static bool read_files(const struct gprof_options *options, struct gprof_inputs *inputs, struct error *err)
{
    struct gmon_target target = {.pointer_size = 8, .layout = options->layout};
    if (inputs->program) {
        target.pointer_size = module_info(inputs->program)->pointer_size;
        target.big_endian = module_info(inputs->program)->big_endian;
        target.windows = !module_info(inputs->program)->is_elf && !options->strict;
    }
    inputs->has_stacks = true;
    ARRAY_EACH (path, options->profiles) {
        struct gmon_file *file;
        if (grind_is_at(*path))
            return error_set(err,
                             "%s is Valgrind's file, which has no times for gprof's layout\nUse: hprof %s",
                             *path, *path);
        if (!gmon_load(*path, target, &file, err))
            return inputs->program ? false : fail_for_program(inputs, err);
        if (inputs->program && !options->strict)
            load_address_undo(file, inputs->program);
        ARRAY_PUSH(inputs->files, file);
        inputs->has_stacks &= file->process_count > 0;
    }
    return true;
}

bool gprof_inputs_read(const struct gprof_options *options, struct gprof_inputs *inputs, struct error *err)
{
    open_program(inputs, options->program ?: "a.out");
    if (!read_files(options, inputs, err))
        return false;
    const struct gmon_module *recorded = first_executable(inputs->files.items[0]);
    if (!options->program && !options->strict && recorded)
        open_program(inputs, recorded->path);
    return inputs->program || inputs->has_stacks || fail_for_program(inputs, err);
}

void gprof_inputs_free(struct gprof_inputs *inputs)
{
    ARRAY_EACH (file, inputs->files)
        gmon_file_free(*file);
    free(inputs->files.items);
    module_free(inputs->program);
}

static bool check_file(const struct gprof_inputs *inputs, const struct gmon_file *file, const char *path,
                       struct error *err)
{
    const struct gmon_module *recorded = first_executable(file);
    if (!recorded) {
        AUTO_FREE char *doubt = mismatch_of_classic_file(file, path, inputs->program);
        if (doubt)
            text_warn("%s", doubt);
        return true;
    }
    if (module_matches(inputs->program, recorded) == MODULE_OTHER_BUILD)
        return error_set(
            err, "%s: this report needs the very build of %s that ran, and %s is another; run it again", path,
            recorded->path, module_info(inputs->program)->path);
    if (!inputs->has_stacks)
        text_warn("%s: its stacks are not used, because another of the profiles has none", path);
    return true;
}

bool gprof_check_program(const struct gprof_inputs *inputs, const struct gprof_options *options,
                         struct error *err)
{
    if (!inputs->program)
        return fail_for_program(inputs, err);
    const struct module_info *info = module_info(inputs->program);
    if (info->text_start == info->text_end)
        return error_set(err, "%s: has no .text section; name the executable that wrote the profile",
                         info->path);
    for (size_t i = 0; !options->strict && !options->symbol_file && i < inputs->files.count; i++)
        if (!check_file(inputs, inputs->files.items[i], options->profiles.items[i], err))
            return false;
    return true;
}

void gprof_warn_of_damage(const struct gprof_inputs *inputs, const struct gprof_options *options)
{
    for (size_t i = 0; i < inputs->files.count; i++)
        if (inputs->files.items[i]->damage)
            text_warn("%s: %s", options->profiles.items[i], inputs->files.items[i]->damage);
}
