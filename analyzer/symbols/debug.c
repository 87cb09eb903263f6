#include "analyzer/symbols/debug.h"

#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"

#include <dwarf.h>

#define NONE PAIR_MAP_ABSENT
enum { DEEPEST_NESTING = 1000, LONGEST_REFERENCE_CHAIN = 16 };

struct range {
    uint64_t start, end;
    uint32_t owner;     // A scope or a unit.
    uint32_t enclosing; // The nearest earlier range that may reach further.
};
typedef ARRAY(struct range) range_array;

// A function, an inlined copy, or something that qualifies their names.
struct scope {
    Dwarf_Off offset;
    uint32_t parent;
    int tag;
    bool is_linked; // It is code, or within code, that made it into the module.
};

struct definition {
    const char *file;
    uint32_t line, scope;
};

struct inlined {
    Dwarf_Die function;
    uint32_t next; // The next one declared at the same place, or NONE.
};

struct unit {
    Dwarf_Die lines, tree;      // They differ under -gsplit-dwarf.
    ARRAY(struct scope) scopes; // By offset.
    range_array ranges;
    ARRAY(struct definition) definitions;
    struct pair_map definition_by_symbol;
    uint64_t dropped_end;
    bool is_indexed, has_definitions;
};

struct debug_info {
    Dwarf *dwarf;
    char *image;
    Elf *image_elf;
    ARRAY(struct unit) units;
    range_array ranges;
    struct pair_map unit_by_cu, path_by_text, code_by_function;
    ARRAY(const char *) paths;
    ARRAY(uint64_t) codes;
    ARRAY(struct inlined) inlined;
    struct pair_map inlined_by_place;
    bool has_inlined;
};

// The linker leaves the ranges of the code that it dropped, moved to address 0. On a bare-metal board real
// code may start there too.
static bool was_dropped(struct module *module, uint64_t start, uint64_t end)
{
    const struct symbol *symbol = start == 0 ? module_symbol_at(module, 0) : NULL;
    return !module_section_at(module, start) || (start == 0 && !(symbol && symbol->size <= end));
}

// Returns how far any dropped code seems to reach from address 0.
static uint64_t add_ranges(struct module *module, Dwarf_Die *die, uint32_t owner, range_array *ranges)
{
    uint64_t dropped_end = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start < end && !was_dropped(module, start, end))
            ARRAY_PUSH(*ranges, (struct range){start, end, owner, NONE});
        else if (start == 0)
            dropped_end = MAX(dropped_end, end);
    }
    return dropped_end;
}

// Scopes are numbered outermost first.
static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->owner, b->owner);
}

static void link_ranges(range_array *ranges)
{
    ARRAY_SORT(*ranges, compare_ranges);
    for (size_t i = 1; i < ranges->count; i++) {
        uint32_t outer = i - 1;
        while (outer != NONE && ranges->items[outer].end <= ranges->items[i].end)
            outer = ranges->items[outer].enclosing;
        ranges->items[i].enclosing = outer;
    }
}

static uint32_t innermost_owner(const range_array *ranges, uint64_t address)
{
    uint32_t index = (uint32_t)COUNT_UP_TO(*ranges, address) - 1;
    while (index != NONE && ranges->items[index].end <= address)
        index = ranges->items[index].enclosing;
    return index == NONE ? NONE : ranges->items[index].owner;
}

static void find_units(struct module *module, struct debug_info *debug)
{
    Dwarf_CU *cu = NULL;
    Dwarf_Die die, split;
    uint8_t type;
    while (dwarf_get_units(debug->dwarf, cu, &cu, NULL, &type, &die, &split) == 0) {
        if (!die.addr)
            continue;
        struct unit unit = {.lines = die, .tree = type == DW_UT_skeleton && split.addr ? split : die};
        pair_map_intern(&debug->unit_by_cu, key_of(unit.tree.cu), 0, debug->units.count);
        add_ranges(module, &die, debug->units.count, &debug->ranges);
        ARRAY_PUSH(debug->units, unit);
    }
    link_ranges(&debug->ranges);
}

Dwarf *debug_dwarf(struct module *module)
{
    if (module->debug)
        return module->debug->dwarf;
    struct debug_info *debug = module->debug = xcalloc(1, sizeof *debug);
    if (!module->file || !module->info.has_debug_info)
        return NULL;
    Elf *elf = module->debug_elf ? module->debug_elf : module->elf;
    size_t size;
    if (!elf && (debug->image = debug_image(module, &size)))
        elf = debug->image_elf = elf_memory(debug->image, size);
    debug->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (debug->dwarf)
        find_units(module, debug);
    return debug->dwarf;
}

void debug_free(struct debug_info *debug)
{
    if (!debug)
        return;
    ARRAY_EACH (unit, debug->units) {
        free(unit->scopes.items);
        free(unit->ranges.items);
        free(unit->definitions.items);
        pair_map_free(&unit->definition_by_symbol);
    }
    free(debug->units.items);
    free(debug->ranges.items);
    free(debug->paths.items);
    free(debug->codes.items);
    free(debug->inlined.items);
    pair_map_free(&debug->inlined_by_place);
    pair_map_free(&debug->unit_by_cu);
    pair_map_free(&debug->path_by_text);
    pair_map_free(&debug->code_by_function);
    dwarf_end(debug->dwarf);
    elf_end(debug->image_elf);
    free(debug->image);
    free(debug);
}

// The end of a chain of references, which is `die` itself if it has none.
static Dwarf_Die follow(Dwarf_Die die, unsigned reference)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int i = 0;
         i < LONGEST_REFERENCE_CHAIN && dwarf_formref_die(dwarf_attr(&die, reference, &attribute), &next);
         i++)
        die = next;
    return die;
}

static void index_code(struct module *module, struct unit *unit, Dwarf_Die *die, int tag)
{
    struct debug_info *debug = module->debug;
    size_t first = unit->ranges.count;
    struct scope *scope = &unit->scopes.items[unit->scopes.count - 1];
    if (tag == DW_TAG_inlined_subroutine) {
        scope->is_linked = scope->parent != NONE && unit->scopes.items[scope->parent].is_linked;
        if (scope->is_linked)
            add_ranges(module, die, unit->scopes.count - 1, &unit->ranges);
        return;
    }
    uint64_t dropped_end = add_ranges(module, die, unit->scopes.count - 1, &unit->ranges);
    unit->dropped_end = MAX(unit->dropped_end, dropped_end);
    scope->is_linked = unit->ranges.count > first;
    if (!scope->is_linked)
        return;
    Dwarf_Die function = follow(*die, DW_AT_abstract_origin);
    pair_map_intern(&debug->code_by_function, key_of(function.addr), 0, debug->codes.count);
    ARRAY_PUSH(debug->codes, unit->ranges.items[first].start);
}

static void index_children(struct module *module, struct unit *unit, Dwarf_Die *parent, uint32_t scope,
                           int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_code || tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
            tag == DW_TAG_union_type) {
            ARRAY_PUSH(unit->scopes, (struct scope){dwarf_dieoffset(&die), scope, tag, false});
            if (is_code)
                index_code(module, unit, &die, tag);
            index_children(module, unit, &die, unit->scopes.count - 1, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module) {
            index_children(module, unit, &die, scope, depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static struct unit *indexed_unit(struct module *module, uint32_t index)
{
    if (index == NONE)
        return NULL;
    struct unit *unit = &module->debug->units.items[index];
    if (!unit->is_indexed) {
        unit->is_indexed = true;
        index_children(module, unit, &unit->tree, NONE, 0);
        link_ranges(&unit->ranges);
    }
    return unit;
}

static struct unit *unit_at(struct module *module, uint64_t address)
{
    return debug_dwarf(module) ? indexed_unit(module, innermost_owner(&module->debug->ranges, address))
                               : NULL;
}

static struct unit *unit_of(struct module *module, const Dwarf_Die *die)
{
    return indexed_unit(module, pair_map_find(&module->debug->unit_by_cu, key_of(die->cu), 0));
}

static Dwarf_Die die_of(const struct unit *unit, uint32_t scope)
{
    Dwarf_Die die = unit->tree;
    dwarf_offdie(dwarf_cu_getdwarf(unit->tree.cu), unit->scopes.items[scope].offset, &die);
    return die;
}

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
    for (uint32_t at = innermost_owner(&unit->ranges, address); at != NONE;
         at = unit->scopes.items[at].parent) {
        Dwarf_Die die = die_of(unit, at);
        place.function = follow(die, DW_AT_abstract_origin);
        count -= count == MODULE_MAX_FRAMES; // The outermost one must not be the one left out.
        frames[count++] = place;
        if (unit->scopes.items[at].tag != DW_TAG_inlined_subroutine)
            break;
        place.line = number_of(&die, DW_AT_call_line);
        place.file = place.line ? file_of(module, &die, DW_AT_call_file) : NULL;
    }
    return count;
}

static bool is_cpp(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

// Moves to the scope in which `die` was declared. False at the top.
static bool enter_parent(struct module *module, Dwarf_Die *die)
{
    Dwarf_Die declaration = follow(follow(*die, DW_AT_abstract_origin), DW_AT_specification);
    const struct unit *unit = unit_of(module, &declaration);
    size_t count = unit ? COUNT_UP_TO(unit->scopes, dwarf_dieoffset(&declaration)) : 0;
    if (count == 0 || unit->scopes.items[count - 1].parent == NONE)
        return false;
    *die = die_of(unit, unit->scopes.items[count - 1].parent);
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
        .is_cpp = is_cpp(die),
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
        Dwarf_Die die = die_of(unit, i);
        if (unit->scopes.items[i].tag != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        struct debug_function entry = debug_describe(module, &die);
        if (!entry.name || name_is_openmp_body(entry.name) || starts_with(entry.name, "operator()") ||
            dwarf_hasattr_integrate(&die, DW_AT_artificial))
            continue;
        ARRAY_PUSH(unit->definitions, (struct definition){entry.file, entry.line, i});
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
        *function = follow(die_of(unit, scope), DW_AT_abstract_origin);
    return scope != NONE;
}

bool debug_find_host(struct module *module, Dwarf_Die *function)
{
    // gcc nests the body in its host. clang gives only its line, so the host is the last function before it.
    Dwarf_Die parent = *function;
    if (enter_parent(module, &parent) && dwarf_tag(&parent) == DW_TAG_subprogram) {
        *function = follow(parent, DW_AT_abstract_origin);
        return true;
    }
    struct debug_function body = debug_describe(module, function);
    struct unit *unit = unit_of(module, function);
    if (!unit || !body.file)
        return false;
    if (!unit->has_definitions)
        list_definitions(module, unit);
    const struct definition *host = NULL;
    ARRAY_EACH (definition, unit->definitions)
        if (definition->file == body.file && definition->line <= body.line &&
            (!host || definition->line > host->line))
            host = definition;
    if (host)
        *function = follow(die_of(unit, host->scope), DW_AT_abstract_origin);
    return host;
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

// gcc splits a function, and may then inline the part where it came from. No call is lost by that.
static bool is_rejoined_part(const struct unit *unit, uint32_t scope, Dwarf_Die *copy, Dwarf_Die *function)
{
    uint32_t parent = unit->scopes.items[scope].parent, line = number_of(copy, DW_AT_call_line);
    return parent != NONE && follow(die_of(unit, parent), DW_AT_abstract_origin).addr == function->addr &&
           (line == 0 || line == number_of(function, DW_AT_decl_line));
}

static void list_inlined(struct module *module)
{
    struct pair_map seen = {0};
    module->debug->has_inlined = true;
    for (uint32_t i = 0; i < module->debug->units.count; i++) {
        const struct unit *unit = indexed_unit(module, i);
        for (uint32_t scope = 0; scope < unit->scopes.count; scope++) {
            if (unit->scopes.items[scope].tag != DW_TAG_inlined_subroutine ||
                !unit->scopes.items[scope].is_linked)
                continue;
            Dwarf_Die copy = die_of(unit, scope), function = follow(copy, DW_AT_abstract_origin);
            if (pair_map_find(&seen, key_of(function.addr), 0) == NONE &&
                !is_rejoined_part(unit, scope, &copy, &function)) {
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
        struct unit *unit = indexed_unit(module, i);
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
