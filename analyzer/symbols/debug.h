// debug.h: a module's DWARF, through libdw. Each compilation unit is indexed when an address in it is wanted.
#pragma once
#include "analyzer/symbols/internal.h"

#include <elfutils/libdw.h>

struct debug_frame {
    Dwarf_Die function; // Its abstract instance if it has one, which all copies within a unit share.
    const char *file;
    uint32_t line;
};

struct debug_function {
    const char *name, *linkage_name, *file; // Each may be NULL.
    uint32_t line, column;
    bool is_external, is_cpp, is_artificial;
    uint64_t code; // An address in an out-of-line copy, or 0.
};

// The functions at an address, innermost first. Where there are none, frames[0] still gets any known line.
size_t debug_frames(struct module *module, uint64_t address, struct debug_frame frames[MODULE_MAX_FRAMES]);
struct debug_function debug_describe(struct module *module, Dwarf_Die *die);
// The name with its name spaces, classes and enclosing functions. The caller frees it.
char *debug_qualified_name(struct module *module, Dwarf_Die *function);
// The function with this linkage name in the unit that holds the address.
bool debug_find_named(struct module *module, uint64_t address, const char *symbol, Dwarf_Die *function);
// Whether `inner`, inlined directly into `outer`, is the variant of the same function that `outer` wraps.
bool debug_wraps(struct module *module, Dwarf_Die *outer, Dwarf_Die *inner);
// Whether the code at `address` has a line but no function, while that at `neighbour` has one in its unit.
bool debug_lacks_entry(struct module *module, uint64_t address, uint64_t neighbour);
// Steps through the functions whose code starts at an address, in all units. Start with `cursor` 0.
bool debug_next_starting_at(struct module *module, uint64_t address, uint64_t *cursor, Dwarf_Die *function);
// Replaces an outlined body by the function in whose source it stands. False if there is none.
bool debug_find_host(struct module *module, Dwarf_Die *function);
// Steps through the functions declared at a place of which some copy was inlined. Start with `cursor` 0.
bool debug_next_inlined(struct module *module, const char *file, uint32_t line, uint32_t *cursor,
                        Dwarf_Die *function);
// All such functions, by number from 0. False past the last.
bool debug_inlined_at(struct module *module, size_t index, Dwarf_Die *function);

// Calls `visit` for each address at which a line or a function may begin or end, in no order.
void debug_each_boundary(struct module *module, void (*visit)(void *context, uint64_t address),
                         void *context);

// NULL if the module has no readable debug information.
Dwarf *debug_dwarf(struct module *module);
void debug_free(struct debug_info *debug);

// debug_path.c: a source file's path, absolute if `folder` is, without "." and "..". The caller frees it.
char *debug_full_path(const char *folder, const char *path);
