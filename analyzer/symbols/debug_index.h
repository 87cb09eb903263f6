// debug_index.h: where each function and inlined copy of a compilation unit lies. Private to debug.c.
#pragma once
#include "analyzer/symbols/debug.h"
#include "analyzer/symbols/debug_files.h"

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
    const char *name, *file;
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
    struct debug_files files;
    ARRAY(struct unit) units;
    range_array ranges;
    struct pair_map unit_by_cu, path_by_text, code_by_function;
    ARRAY(const char *) paths;
    ARRAY(uint64_t) codes;
    ARRAY(struct inlined) inlined;
    struct pair_map inlined_by_place;
    bool has_inlined, has_cpp;
};

uint32_t ranges_innermost(const range_array *ranges, uint64_t address); // The owner, or NONE.
bool debug_language_is_cpp(int language);
// The end of a chain of references, which is `die` itself if it has none.
Dwarf_Die debug_follow(Dwarf_Die die, unsigned reference);
// These three index the unit on first use. NULL if there is none.
struct unit *unit_numbered(struct module *module, uint32_t index);
struct unit *unit_at(struct module *module, uint64_t address);
struct unit *unit_of(struct module *module, const Dwarf_Die *die);
Dwarf_Die unit_die(const struct unit *unit, uint32_t scope);
