#include "analyzer/symbols/debug.h"

#include "analyzer/symbols/debug_index.h"
#include "analyzer/util/text.h"

#include <dwarf.h>

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value : 0;
}

static const char *full_path(struct module *module, Dwarf_Die *unit, const char *text)
{
    struct debug_info *debug = module->debug;
    if (!text)
        return NULL;
    uint32_t index =
        pair_map_intern(&debug->path_by_text, key_of(text), key_of(unit->cu), debug->paths.count);
    if (index == debug->paths.count)
        ARRAY_PUSH(debug->paths,
                   pool_take(&module->strings, debug_full_path(string_of(unit, DW_AT_comp_dir), text)));
    return debug->paths.items[index];
}

// Older libdw's dwarf_decl_file takes file 0 for "none", but from DWARF 5 on it is the unit's main file.
static const char *file_of(struct module *module, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return full_path(module, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static struct debug_frame line_at(struct module *module, struct unit *unit, uint64_t address)
{
    // libdw sorts the lines of dropped code in among those of the real code at the same addresses.
    Dwarf_Line *row = address >= unit->dropped_end ? dwarf_getsrc_die(&unit->lines, address) : NULL;
    int line;
    if (!row || dwarf_lineno(row, &line) != 0 || line <= 0)
        return (struct debug_frame){0};
    return (struct debug_frame){.file = full_path(module, &unit->lines, dwarf_linesrc(row, NULL, NULL)),
                                .line = line};
}

size_t debug_frames(struct module *module, uint64_t address, struct debug_frame frames[MODULE_MAX_FRAMES])
{
    frames[0] = (struct debug_frame){0};
    struct unit *unit = unit_at(module, address);
    if (!unit)
        return 0;
    struct debug_frame place = frames[0] = line_at(module, unit, address);
    size_t count = 0;
    for (uint32_t at = ranges_innermost(&unit->ranges, address); at != NONE;
         at = unit->scopes.items[at].parent) {
        Dwarf_Die die = unit_die(unit, at);
        place.function = debug_follow(die, DW_AT_abstract_origin);
        count -= count == MODULE_MAX_FRAMES; // The outermost one must not be the one left out.
        frames[count++] = place;
        if (unit->scopes.items[at].tag != DW_TAG_inlined_subroutine)
            break;
        place.line = number_of(&die, DW_AT_call_line);
        place.file = place.line ? file_of(module, &die, DW_AT_call_file) : NULL;
    }
    return count;
}

// The partial units that dwz makes state no language.
static bool is_cpp(const struct module *module, Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language < 0 ? module->debug->has_cpp : debug_language_is_cpp(language);
}

// Moves to the scope in which `die` was declared. False at the top.
static bool enter_parent(struct module *module, Dwarf_Die *die)
{
    Dwarf_Die declaration = debug_follow(debug_follow(*die, DW_AT_abstract_origin), DW_AT_specification);
    const struct unit *unit = unit_of(module, &declaration);
    size_t count = unit ? COUNT_UP_TO(unit->scopes, dwarf_dieoffset(&declaration)) : 0;
    if (count == 0 || unit->scopes.items[count - 1].parent == NONE)
        return false;
    *die = unit_die(unit, unit->scopes.items[count - 1].parent);
    return true;
}

// gcc gives a lambda's place only on its class.
static void find_place(struct module *module, Dwarf_Die die, struct debug_function *function)
{
    if (!dwarf_hasattr_integrate(&die, DW_AT_decl_line) && function->name &&
        starts_with(function->name, "operator"))
        enter_parent(module, &die);
    function->file = file_of(module, &die, DW_AT_decl_file);
    function->line = number_of(&die, DW_AT_decl_line);
    function->column = number_of(&die, DW_AT_decl_column);
}

struct debug_function debug_describe(struct module *module, Dwarf_Die *die)
{
    const char *linkage_name = string_of(die, DW_AT_linkage_name);
    uint32_t code = pair_map_find(&module->debug->code_by_function, key_of(die->addr), 0);
    struct debug_function function = {
        .name = string_of(die, DW_AT_name),
        .linkage_name = linkage_name ? linkage_name : string_of(die, DW_AT_MIPS_linkage_name),
        .is_external = dwarf_hasattr_integrate(die, DW_AT_external),
        .is_cpp = is_cpp(module, die),
        .is_artificial = dwarf_hasattr_integrate(die, DW_AT_artificial),
        .code = code == NONE ? 0 : module->debug->codes.items[code],
    };
    find_place(module, *die, &function);
    return function;
}

char *debug_qualified_name(struct module *module, Dwarf_Die *function)
{
    const char *own = string_of(function, DW_AT_name);
    char *name = xstrdup(own ? own : "");
    Dwarf_Die scope = *function;
    for (int depth = 0; depth < LONGEST_REFERENCE_CHAIN && enter_parent(module, &scope); depth++) {
        const char *part = string_of(&scope, DW_AT_name);
        if (!part && dwarf_tag(&scope) != DW_TAG_namespace && starts_with(name, "operator()"))
            part = "{lambda}";
        if (part)
            name = reconcat(name, part, "::", name, NULL);
    }
    return name;
}

static void list_definitions(struct module *module, struct unit *unit)
{
    unit->has_definitions = true;
    for (uint32_t i = 0; i < unit->scopes.count; i++) {
        Dwarf_Die die = unit_die(unit, i);
        if (unit->scopes.items[i].tag != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        struct debug_function entry = debug_describe(module, &die);
        if (!entry.name || name_is_outlined_body(entry.name) || starts_with(entry.name, "operator()") ||
            entry.is_artificial)
            continue;
        ARRAY_PUSH(unit->definitions, (struct definition){entry.name, entry.file, entry.line, i});
        const char *symbol =
            pool_copy(&module->strings, entry.linkage_name ? entry.linkage_name : entry.name);
        pair_map_intern(&unit->definition_by_symbol, key_of(symbol), 0, i);
    }
}

bool debug_find_named(struct module *module, uint64_t address, const char *symbol, Dwarf_Die *function)
{
    struct unit *unit = unit_at(module, address);
    if (!unit)
        return false;
    if (!unit->has_definitions)
        list_definitions(module, unit);
    uint32_t scope =
        pair_map_find(&unit->definition_by_symbol, key_of(pool_find(&module->strings, symbol)), 0);
    if (scope != NONE)
        *function = debug_follow(unit_die(unit, scope), DW_AT_abstract_origin);
    return scope != NONE;
}

bool debug_find_host(struct module *module, Dwarf_Die *function)
{
    // gcc nests the body in its host. clang gives only its line, so the host is the last function before it.
    Dwarf_Die parent = *function;
    if (enter_parent(module, &parent) && dwarf_tag(&parent) == DW_TAG_subprogram) {
        *function = debug_follow(parent, DW_AT_abstract_origin);
        return true;
    }
    struct debug_function body = debug_describe(module, function);
    struct unit *unit = unit_of(module, function);
    if (unit && !body.file && body.code) {
        struct debug_frame start = line_at(module, unit, body.code);
        body.file = start.file;
        body.line = start.line;
    }
    if (!unit || !body.file)
        return false;
    if (!unit->has_definitions)
        list_definitions(module, unit);
    const struct definition *host = NULL;
    // The body that Fortran's entry points share has its procedure's name.
    AUTO_FREE char *name = body.name && starts_with(body.name, "master.") ? name_origin(body.name) : NULL;
    ARRAY_EACH (definition, unit->definitions)
        if (definition->file == body.file &&
            (name ? strcmp(definition->name, name) == 0 : definition->line <= body.line) &&
            (!host || labs((long)definition->line - body.line) < labs((long)host->line - body.line)))
            host = definition;
    if (host)
        *function = debug_follow(unit_die(unit, host->scope), DW_AT_abstract_origin);
    return host;
}

bool debug_lacks_entry(struct module *module, uint64_t address, uint64_t neighbour)
{
    struct unit *unit = unit_at(module, address);
    return unit && ranges_innermost(&unit->ranges, address) == NONE &&
           ranges_innermost(&unit->ranges, neighbour) != NONE && line_at(module, unit, address).line;
}

// NULL past the last of the ranges that start at the address.
static const struct range *range_starting_at(const range_array *ranges, uint64_t address, uint32_t number)
{
    size_t end = COUNT_UP_TO(*ranges, address);
    return number < end && ranges->items[end - 1 - number].start == address ? &ranges->items[end - 1 - number]
                                                                            : NULL;
}

// A function that can be folded has a section of its own, and so a range of its own in its unit. The cursor's
// halves count the units' ranges and those within one.
bool debug_next_starting_at(struct module *module, uint64_t address, uint64_t *cursor, Dwarf_Die *function)
{
    if (!debug_dwarf(module))
        return false;
    for (const struct range *outer;
         (outer = range_starting_at(&module->debug->ranges, address, *cursor >> 32));
         *cursor = (*cursor | UINT32_MAX) + 1) {
        const struct unit *unit = unit_numbered(module, outer->owner);
        for (const struct range *range; (range = range_starting_at(&unit->ranges, address, (*cursor)++));)
            if (unit->scopes.items[range->owner].tag == DW_TAG_subprogram) {
                *function = debug_follow(unit_die(unit, range->owner), DW_AT_abstract_origin);
                return true;
            }
    }
    return false;
}

// gcc records no linkage name for a function that is local to its file.
static enum name_layer layer_of(struct module *module, Dwarf_Die *function)
{
    const char *name = string_of(function, DW_AT_linkage_name);
    uint32_t code = pair_map_find(&module->debug->code_by_function, key_of(function->addr), 0);
    const struct symbol *symbol =
        !name && code != NONE ? module_symbol_at(module, module->debug->codes.items[code]) : NULL;
    return name || symbol ? name_layer(name ? name : symbol->name) : LAYER_NONE;
}

bool debug_wraps(struct module *module, Dwarf_Die *outer, Dwarf_Die *inner)
{
    const char *name = string_of(outer, DW_AT_linkage_name);
    if (name && starts_with(name, "_ZT"))
        return name_layer(name) >= LAYER_RESULT_THUNK;
    return debug_follow(*outer, DW_AT_specification).addr == debug_follow(*inner, DW_AT_specification).addr &&
           layer_of(module, outer) > layer_of(module, inner);
}

static void add_inlined(struct module *module, Dwarf_Die function)
{
    struct debug_info *debug = module->debug;
    uint32_t index = debug->inlined.count;
    struct debug_function entry = debug_describe(module, &function);
    uint32_t first = pair_map_intern(&debug->inlined_by_place, key_of(entry.file), entry.line, index);
    ARRAY_PUSH(debug->inlined,
               (struct inlined){function, first == index ? NONE : debug->inlined.items[first].next});
    if (first != index)
        debug->inlined.items[first].next = index;
}

// No call is lost where a part that gcc split off is inlined where it came from, or a variant in its wrapper.
static bool is_within_itself(struct module *module, const struct unit *unit, uint32_t scope, Dwarf_Die *copy,
                             Dwarf_Die *function)
{
    uint32_t parent = unit->scopes.items[scope].parent, line = number_of(copy, DW_AT_call_line);
    Dwarf_Die outer = debug_follow(unit_die(unit, parent), DW_AT_abstract_origin);
    return outer.addr == function->addr ? line == 0 || line == number_of(function, DW_AT_decl_line)
                                        : debug_wraps(module, &outer, function);
}

static void list_inlined(struct module *module)
{
    struct pair_map seen = {0};
    module->debug->has_inlined = true;
    for (uint32_t i = 0; i < module->debug->units.count; i++) {
        const struct unit *unit = unit_numbered(module, i);
        for (uint32_t scope = 0; scope < unit->scopes.count; scope++) {
            if (unit->scopes.items[scope].tag != DW_TAG_inlined_subroutine ||
                !unit->scopes.items[scope].is_linked)
                continue;
            Dwarf_Die copy = unit_die(unit, scope), function = debug_follow(copy, DW_AT_abstract_origin);
            if (pair_map_find(&seen, key_of(function.addr), 0) == NONE &&
                !is_within_itself(module, unit, scope, &copy, &function)) {
                pair_map_intern(&seen, key_of(function.addr), 0, 0);
                add_inlined(module, function);
            }
        }
    }
    pair_map_free(&seen);
}

bool debug_next_inlined(struct module *module, const char *file, uint32_t line, uint32_t *cursor,
                        Dwarf_Die *function)
{
    if (!debug_dwarf(module))
        return false;
    const struct debug_info *debug = module->debug;
    if (!debug->has_inlined)
        list_inlined(module);
    uint32_t index = *cursor ? debug->inlined.items[*cursor - 1].next
                             : pair_map_find(&debug->inlined_by_place, key_of(file), line);
    if (index == NONE)
        return false;
    *cursor = index + 1;
    *function = debug->inlined.items[index].function;
    return true;
}

bool debug_inlined_at(struct module *module, size_t index, Dwarf_Die *function)
{
    if (debug_dwarf(module) && !module->debug->has_inlined)
        list_inlined(module);
    if (index >= module->debug->inlined.count)
        return false;
    *function = module->debug->inlined.items[index].function;
    return true;
}

void debug_each_boundary(struct module *module, void (*visit)(void *context, uint64_t address), void *context)
{
    for (uint32_t i = 0; debug_dwarf(module) && i < module->debug->units.count; i++) {
        struct unit *unit = unit_numbered(module, i);
        ARRAY_EACH (range, unit->ranges) {
            visit(context, range->start);
            visit(context, range->end);
        }
        Dwarf_Lines *rows;
        size_t count;
        Dwarf_Addr address;
        if (dwarf_getsrclines(&unit->lines, &rows, &count) != 0)
            continue;
        for (size_t row = 0; row < count; row++)
            if (dwarf_lineaddr(dwarf_onesrcline(rows, row), &address) == 0)
                visit(context, address);
    }
}
