// recording.c: a module made from the names and lines that a profile carries.
#include "analyzer/symbols/internal.h"
#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"
#include "gmon/file.h"

struct module *module_from_recording(const struct gmon_module *recorded)
{
    struct module *module = xcalloc(1, sizeof *module);
    size_t id_size = recorded->build_id_size;
    bool is_program = recorded->flags & GMON_MODULE_EXECUTABLE;
    module->info = (struct module_info){
        .path = pool_copy(&module->strings, recorded->path),
        .pointer_size = 8,
        .is_elf = true,
        .build_id = id_size ? xmemdup(recorded->build_id, id_size, id_size) : NULL,
        .build_id_size = id_size,
        .is_recorded = true,
        .is_program = is_program,
        .is_system = !is_program && ((recorded->flags & (GMON_MODULE_VDSO | GMON_MODULE_KERNEL)) ||
                                     path_is_system_library(recorded->path)),
        .is_stripped = true,
    };
    if (recorded->flags & GMON_MODULE_GENERATED)
        module->language = NAME_VERBATIM;
    ARRAY_PUSH(module->recording.frames, (struct recorded_frame){0}); // So that 0 can end a chain.
    return module;
}

// Each language's main program, or what starts it, has a name of its own.
static void note_language(struct module *module, const char *symbol)
{
    if (strcmp(symbol, "MAIN__") == 0)
        module->language = NAME_FORTRAN;
    else if (starts_with(symbol, "_ada_"))
        module->language = NAME_ADA;
    else if (starts_with(symbol, "runtime.goexit"))
        module->language = NAME_VERBATIM;
}

static void add_symbol(struct module *module, const struct gmon_symbol *symbol)
{
    uint64_t start = symbol->start.offset;
    bool is_global = symbol->flags & GMON_SYMBOL_GLOBAL;
    AUTO_FREE char *stub = stub_name(symbol->name);
    const char *name = stub ? stub : symbol->name;
    symbol_table_add(module, (struct candidate){.symbol = {start, symbol->size, name, NULL, is_global,
                                                           ends_with(name, "@plt")},
                                                .limit = start + (start < UINT64_MAX),
                                                .is_function = true});
    module->info.is_stripped = false;
    note_language(module, symbol->name);
}

static const char *known(struct module *module, const char *text)
{
    return text && *text ? pool_copy(&module->strings, text) : NULL;
}

// The rows of one address, innermost first. The first process to describe an address is believed.
static void add_location(struct module *module, const struct gmon_location *rows, size_t count)
{
    struct recording *recording = &module->recording;
    uint32_t first = recording->frames.count;
    if (pair_map_intern(&recording->by_address, rows->address.offset, 0, first) != first)
        return;
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(
            recording->frames,
            (struct recorded_frame){rows->address.offset, pool_copy(&module->strings, rows[i].function),
                                    known(module, rows[i].function_file), known(module, rows[i].file),
                                    rows[i].function_line, rows[i].line, i + 1 < count ? first + i + 1 : 0});
        module->info.has_debug_info |= rows[i].line != 0;
        note_language(module, rows[i].function);
    }
    module->info.is_stripped = false;
}

void module_add_recording(struct module *module, const struct gmon_process *process, uint32_t number)
{
    if (module->info.is_program) {
        struct recording *recording = &module->recording;
        recording->producer =
            recording->producer ? recording->producer : known(module, process->setting.producer);
        recording->inlined =
            recording->inlined ? recording->inlined : known(module, process->setting.inlined);
    }
    for (size_t i = 0; i < process->symbol_count; i++)
        if (process->symbols[i].start.module == number && *process->symbols[i].name)
            add_symbol(module, &process->symbols[i]);
    const struct gmon_location *rows = process->locations;
    for (size_t i = 0, end = 0; i < process->location_count; i = end) {
        while (end < process->location_count && rows[end].address.module == rows[i].address.module &&
               rows[end].address.offset == rows[i].address.offset)
            end++;
        if (rows[i].address.module == number && *rows[i].function)
            add_location(module, &rows[i], end - i);
    }
}
