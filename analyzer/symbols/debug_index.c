#include "analyzer/symbols/debug_index.h"

#include <dwarf.h>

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

uint32_t ranges_innermost(const range_array *ranges, uint64_t address)
{
    uint32_t index = (uint32_t)COUNT_UP_TO(*ranges, address) - 1;
    while (index != NONE && ranges->items[index].end <= address)
        index = ranges->items[index].enclosing;
    return index == NONE ? NONE : ranges->items[index].owner;
}

bool debug_language_is_cpp(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void add_units(struct module *module, Dwarf *dwarf)
{
    struct debug_info *debug = module->debug;
    Dwarf_Die die, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, &split) == 0;) {
        if (!die.addr)
            continue;
        struct unit unit = {.lines = die, .tree = type == DW_UT_skeleton && split.addr ? split : die};
        pair_map_intern(&debug->unit_by_cu, key_of(unit.tree.cu), 0, debug->units.count);
        add_ranges(module, &die, debug->units.count, &debug->ranges);
        debug->has_cpp |= debug_language_is_cpp(dwarf_srclang(&unit.tree));
        ARRAY_PUSH(debug->units, unit);
    }
}

Dwarf *debug_dwarf(struct module *module)
{
    if (module->debug)
        return module->debug->files.main.dwarf;
    struct debug_info *debug = module->debug = xcalloc(1, sizeof *debug);
    if (!module->file || !module->info.has_debug_info)
        return NULL;
    debug->files = debug_files_open(module);
    add_units(module, debug->files.main.dwarf);
    add_units(module, debug->files.shared.dwarf);
    link_ranges(&debug->ranges);
    return debug->files.main.dwarf;
}

const char *module_debug_problem(struct module *module)
{
    if (module->missing_debug_file)
        return pool_take(&module->strings,
                         xasprintf("it was moved to %s, which is missing or of another build. "
                                   "Put that file beside it",
                                   module->missing_debug_file));
    debug_dwarf(module);
    return module->debug->files.problem;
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
    debug_files_close(&debug->files);
    free(debug);
}

Dwarf_Die debug_follow(Dwarf_Die die, unsigned reference)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < LONGEST_REFERENCE_CHAIN && dwarf_attr(&die, reference, &attribute); i++) {
        // libdw follows a reference into dwz's file only in GNU's form, which has the same bytes.
        attribute.form = attribute.form == DW_FORM_ref_sup4 ? DW_FORM_GNU_ref_alt : attribute.form;
        Dwarf_Die next;
        if (!dwarf_formref_die(&attribute, &next))
            break;
        die = next;
    }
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
    Dwarf_Die function = debug_follow(*die, DW_AT_abstract_origin);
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

struct unit *unit_numbered(struct module *module, uint32_t index)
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

struct unit *unit_at(struct module *module, uint64_t address)
{
    return debug_dwarf(module) ? unit_numbered(module, ranges_innermost(&module->debug->ranges, address))
                               : NULL;
}

struct unit *unit_of(struct module *module, const Dwarf_Die *die)
{
    return unit_numbered(module, pair_map_find(&module->debug->unit_by_cu, key_of(die->cu), 0));
}

Dwarf_Die unit_die(const struct unit *unit, uint32_t scope)
{
    Dwarf_Die die = unit->tree;
    dwarf_offdie(dwarf_cu_getdwarf(unit->tree.cu), unit->scopes.items[scope].offset, &die);
    return die;
}
