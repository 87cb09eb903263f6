// internal.h: what the files of this folder share. Nothing outside it includes this.
//
// libbfd opens every format and gives its sections and symbols. It keeps to itself the sizes of ELF symbols
// and most of what DWARF says, so those come from libelf and libdw.
#pragma once
#include "analyzer/symbols/module.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/util/pool.h"
#include "analyzer/util/search.h"
#include "compiler_rt/block_table.h"

#define PACKAGE "hprof" // bfd.h insists on one.
#include <bfd.h>
#include <elfutils/libdw.h>
#include <gelf.h>

struct code_section {
    uint64_t start, end;
    asection *section;
    uint8_t *bytes; // Read on first use.
};

struct extent {
    uint64_t start, size;
};

// A symbol table in the file's order.
struct listing {
    asymbol **symbols; // Ends with NULL.
    size_t count;
    Elf_Data *entries; // NULL for other formats.
};

// One name for a stretch of code, before aliases and overlaps are settled.
struct candidate {
    struct symbol symbol; // With size 0 if the file gives none.
    uint64_t limit;       // How far it may then reach.
    bool is_function, is_weak, is_thumb;
    bool is_resolver; // An IFUNC: the code that picks one of several variants.
};

struct symbol_table {
    ARRAY(struct candidate) candidates;
    ARRAY(struct symbol) symbols;
    bool *is_thumb;              // For each symbol.
    ARRAY(const char *) aliases; // All the names of each symbol that is a function, symbol by symbol.
    uint32_t *first_alias;       // For each symbol, and one more for the end.
    struct pair_map by_name;     // (name, file) and (name, 0) to a symbol's index.
    struct pair_map resolvers;   // (name, 0) for each IFUNC.
    struct pair_map imports;     // (name, 0) for each undefined symbol.
    struct pair_map slots;       // (address of a GOT entry, 0) to an index in slot_names.
    ARRAY(const char *) slot_names;
    bool is_settled;
};

// What variants.c knows of a symbol.
struct variant {
    const struct symbol *target; // Where it leads, if it is a thunk or may stand in for a folded function.
    const struct symbol *first_source, *next_source; // The list of the symbols with one target.
    enum name_layer layer;
    bool has_layer, is_thunk;
};

struct function_table {
    ARRAY(struct source_function *) all;
    struct pair_map by_identity, by_symbol, by_entry; // To an index in `all`.
    struct pair_map places, system_files, checked_places, inlined;
};

struct recorded_frame {
    uint64_t address;
    const char *function, *function_file, *file;
    uint32_t function_line, line;
    uint32_t outer; // The index of the next frame at this address, or 0.
};

struct recording {
    ARRAY(struct recorded_frame) frames;
    struct pair_map by_address;     // To the innermost frame.
    const char *producer, *inlined; // From the setting of a process; see gmon/file.h.
    bool is_tied;
};

struct module {
    struct module_info info;
    struct string_pool strings; // Holds every name and path that the module hands out.
    bfd *file;                  // NULL if it was made from a recording.
    bfd *debug_file;            // NULL unless there is a separate one.
    Elf *elf, *debug_elf;       // The same files, if they are ELF.
    Dwarf_CFI *unwind_tables;   // NULL until they are needed.
    struct listing listing;     // The file's own full symbol table.
    ARRAY(struct code_section) sections;
    ARRAY(struct extent) extents;
    uint64_t runtime_start, runtime_end; // The code of hprof's runtime, if it is linked in.
    bool has_extents;
    enum name_language language;
    const char *missing_debug_file; // The name of a separate one that was not found, or NULL.

    struct symbol_table table;
    struct function_table functions;
    struct variant *variants;      // For each symbol; made on first use.
    struct pair_map block_entries; // The starts of the functions that count blocks; made on first use.
    struct recording recording;
    struct debug_info *debug;
    struct raw_view *raw;
};

// A pooled string as a key of a pair_map.
static inline uint64_t key_of(const void *pointer)
{
    return (uintptr_t)pointer;
}

// module.c
bfd *object_file_open(const char *path); // NULL unless it is an ordinary file that libbfd knows.
struct code_section *module_section_at(const struct module *module, uint64_t address);

// load.c: fills the table with candidates from the file.
void load_symbols(struct module *module);
struct listing listing_read(bfd *file, Elf *elf, bool dynamic);      // The caller frees `symbols`.
GElf_Sym listing_entry(const struct listing *listing, size_t index); // Zeroed for other formats.
Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type);

// variants.c: the symbol that a thunk, or the stand-in for a folded function, leads to; or NULL.
const struct symbol *variant_target(struct module *module, const struct symbol *symbol);

// A symbol that a constructor's or destructor's shared body serves, if this is such a body; or NULL.
const struct symbol *variant_served(struct module *module, const struct symbol *symbol);

// stubs.c: the name, as in "puts@plt", of a stub that a linker listed as a symbol; or NULL. The caller frees
// it.
char *stub_name(const char *symbol);
// These add the candidates that no symbol table lists.
void stubs_add_plt(struct module *module);
void stubs_add_variants(struct module *module);

// extents.c
const struct extent *extent_at(struct module *module, uint64_t address);
// Whether the function that begins at `start` has a stack frame when it reaches the address.
bool extent_has_frame_at(struct module *module, uint64_t start, uint64_t address);

// table.c
void symbol_table_add(struct module *module, struct candidate candidate); // Copies the strings.
void table_settle(struct module *module);
const struct symbol *symbol_table_find(struct module *module, const char *name, const char *file);
bool table_imports(const struct module *module, const char *name);
const char *table_slot_name(const struct module *module, uint64_t slot);
void table_free(struct symbol_table *table);

// code.c
bool code_calls_any(struct module *module, bool (*is_wanted)(const char *name));
bool code_jumps_before(struct module *module, const struct symbol *symbol, uint64_t address);
bool is_cyg_hook_name(const char *name);

// functions.c
const struct source_function *function_at_same_address(struct module *module, uint64_t address,
                                                       uint64_t *cursor);
void functions_free(struct function_table *table);

// raw.c
void raw_free(struct raw_view *raw);
