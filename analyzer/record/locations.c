#include "analyzer/record/locations.h"
#include "analyzer/symbols/module.h"
#include "analyzer/symbols/perf_map.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/pair_map.h"
#include "gmon/files.h"

struct opened_module {
    char *path;
    struct module *module; // NULL if it cannot be read.
};

struct locator {
    ARRAY(struct opened_module) opened;
};

// The work on one process.
struct listing {
    struct module **modules; // By the process's numbers; NULL for those to pass over.
    struct pair_map *listed;
    ARRAY(struct gmon_location) rows;
};

struct locator *locator_create(void)
{
    return xcalloc(1, sizeof(struct locator));
}

void locator_free(struct locator *locator)
{
    ARRAY_EACH (opened, locator->opened) {
        free(opened->path);
        module_free(opened->module);
    }
    free(locator->opened.items);
    free(locator);
}

static struct module *open_once(struct locator *locator, const struct gmon_module *recorded)
{
    ARRAY_EACH (opened, locator->opened)
        if (strcmp(opened->path, recorded->path) == 0)
            return opened->module;
    struct module *module = NULL;
    struct error ignored; // The report says which modules are missing.
    if (recorded->flags & GMON_MODULE_VDSO)
        module = module_open_vdso();
    else if (file_kind_of(recorded->path) != FILE_PROGRAM || !module_open(recorded->path, &module, &ignored))
        module = NULL;
    ARRAY_PUSH(locator->opened, (struct opened_module){xstrdup(recorded->path), module});
    return module;
}

static char *copy_or_empty(const char *text)
{
    return xstrdup(text ? text : "");
}

static void list_address(struct listing *listing, struct gmon_address address, bool is_return)
{
    struct module *module = listing->modules[address.module];
    address.offset -= is_return;
    uint32_t fresh = (uint32_t)listing->listed->count;
    if (!module || pair_map_intern(listing->listed, (uintptr_t)module, address.offset, fresh) != fresh)
        return;
    struct source_frame frames[MODULE_MAX_FRAMES];
    size_t count = module_frames(module, address.offset, frames);
    SLICE_EACH (frame, frames, count)
        ARRAY_PUSH(listing->rows, (struct gmon_location){
                                      .address = address,
                                      .function = copy_or_empty(frame->function->symbol),
                                      .file = copy_or_empty(frame->file),
                                      .line = frame->line,
                                      .function_file = copy_or_empty(frame->function->file),
                                      .function_line = frame->function->line,
                                  });
}

static char *processor_model(void)
{
    enum { MOST_LINES = 20 }; // The first processor's; a large machine takes long to describe them all.
    AUTO_FCLOSE FILE *stream = fopen("/proc/cpuinfo", "re");
    char line[256], model[sizeof line];
    for (int i = 0; stream && i < MOST_LINES && fgets(line, sizeof line, stream); i++)
        if (sscanf(line, "model name : %255[^\n]", model) == 1 ||
            sscanf(line, "CPU part : %255[^\n]", model) == 1)
            return xstrdup(model);
    return NULL;
}

// Once for each executable, what `hprof diff` would otherwise need it for.
static void describe_build(struct listing *listing, struct module *module, struct gmon_setting *setting)
{
    uint32_t fresh = (uint32_t)listing->listed->count;
    if (!module || module_info(module)->is_system ||
        pair_map_intern(listing->listed, 0, (uintptr_t)module, fresh) != fresh)
        return;
    free(setting->producer);
    free(setting->inlined);
    setting->producer = copy_or_empty(module_build(module).producer);
    setting->inlined = module_inlined_names(module);
}

static void list_process(struct locator *locator, struct pair_map *listed, struct gmon_process *process)
{
    AUTO_FREE struct module **modules = xcalloc(process->module_count, sizeof *modules);
    for (size_t i = 1; i < process->module_count; i++) {
        struct module *module = open_once(locator, &process->modules[i]);
        if (module && module_matches(module, &process->modules[i]) != MODULE_OTHER_BUILD)
            modules[i] = module;
    }
    struct listing listing = {.modules = modules, .listed = listed};
    for (size_t i = 1; i < process->module_count; i++)
        if (process->modules[i].flags & GMON_MODULE_EXECUTABLE)
            describe_build(&listing, modules[i], &process->setting);
    for (size_t i = 0; i < process->thread_count; i++)
        list_address(&listing, process->threads[i].start_routine, false);
    for (size_t i = 0; i < process->arc_count; i++) {
        list_address(&listing, process->arcs[i].site, true);
        list_address(&listing, process->arcs[i].hook, true);
        list_address(&listing, process->arcs[i].function, false);
    }
    for (size_t i = 0; i < process->counted_block_count; i++)
        list_address(&listing, process->counted_blocks[i].start, false);
    for (size_t i = 1; i < process->node_count; i++)
        list_address(&listing, process->nodes[i].address, process->nodes[i].kind == GMON_NODE_RETURN);
    free(process->locations);
    process->locations = listing.rows.items;
    process->location_count = listing.rows.count;
}

void locator_add_locations(struct locator *locator, struct gmon_file *file)
{
    struct pair_map listed = {0};
    perf_map_name_frames(file);
    for (size_t i = 0; i < file->process_count; i++)
        if (file->processes[i].location_count == 0)
            list_process(locator, &listed, &file->processes[i]);
    pair_map_free(&listed);
    if (file->process_count) {
        free(file->processes[0].setting.processor);
        file->processes[0].setting.processor = processor_model();
    }
}
