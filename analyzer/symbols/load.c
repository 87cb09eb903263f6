// load.c: reads a file's symbol tables through libbfd.
#include "analyzer/symbols/internal.h"
#include "analyzer/util/text.h"

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

struct listing listing_read(bfd *file, Elf *elf, bool dynamic)
{
    long size = dynamic ? bfd_get_dynamic_symtab_upper_bound(file) : bfd_get_symtab_upper_bound(file);
    struct listing listing = {.symbols = xcalloc(MAX(size, (long)sizeof(asymbol *)), 1)};
    long count = size <= 0 ? 0
                 : dynamic ? bfd_canonicalize_dynamic_symtab(file, listing.symbols)
                           : bfd_canonicalize_symtab(file, listing.symbols);
    listing.count = MAX(count, 0);
    listing.entries = elf_getdata(elf_section_of_type(elf, dynamic ? SHT_DYNSYM : SHT_SYMTAB), NULL);
    return listing;
}

GElf_Sym listing_entry(const struct listing *listing, size_t index)
{
    GElf_Sym entry; // libbfd leaves out only the table's blank first entry.
    return gelf_getsym(listing->entries, (int)index + 1, &entry) ? entry : (GElf_Sym){0};
}

// Assemblers' own labels, such as ARM's "$t", and the linker's marks for the ends of the code.
static bool is_mere_label(const asymbol *symbol, const char *name)
{
    return (symbol->flags & (BSF_OBJECT | BSF_SECTION_SYM | BSF_THREAD_LOCAL)) || name[0] == '$' ||
           (name[0] == '.' && !name_is_mcount(name)) || ends_with(name, "etext") ||
           starts_with(name, "__start_") || starts_with(name, "__stop_");
}

static void add_symbol(struct module *module, const asymbol *symbol, GElf_Sym entry, const char *name,
                       const char *file)
{
    bool is_function = symbol->flags & (BSF_FUNCTION | BSF_GNU_INDIRECT_FUNCTION);
    bool is_thumb = is_function && module->info.cpu == MODULE_CPU_ARM && (entry.st_value & 1);
    bool is_global = symbol->flags & (BSF_GLOBAL | BSF_WEAK | BSF_GNU_UNIQUE);
    uint64_t start = bfd_asymbol_value(symbol) & ~(uint64_t)is_thumb;
    const struct code_section *section = module_section_at(module, start);
    if (!section || !(symbol->section->flags & SEC_CODE) || (!is_function && is_mere_label(symbol, name)) ||
        strcmp(name, "_PROCEDURE_LINKAGE_TABLE_") == 0)
        return;
    if (strcmp(name, "__hprof_code_start") == 0)
        module->runtime_start = start;
    if (strcmp(name, "__hprof_code_end") == 0)
        module->runtime_end = start;
    AUTO_FREE char *stub = stub_name(name);
    struct candidate candidate = {
        .symbol = {start, MIN(entry.st_size, section->end - start), stub ? stub : name,
                   is_global ? NULL : file, is_global, stub != NULL},
        // Among exported symbols alone, the next one may lie beyond any number of unnamed functions.
        .limit = module->info.is_stripped ? start + 1 : section->end,
        .is_function = is_function,
        .is_weak = symbol->flags & BSF_WEAK,
        .is_thumb = is_thumb,
        .is_resolver = symbol->flags & BSF_GNU_INDIRECT_FUNCTION,
    };
    symbol_table_add(module, candidate);
}

static void add_listing(struct module *module, const struct listing *listing)
{
    const char *file = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        const asymbol *symbol = listing->symbols[i];
        const char *name = symbol->name + (symbol->name[0] && symbol->name[0] == module->info.symbol_prefix);
        if (symbol->flags & BSF_FILE)
            file = *symbol->name ? symbol->name : NULL;
        if (!*name || (symbol->flags & BSF_FILE))
            continue;
        AUTO_FREE char *unversioned =
            strchr(name + 1, '@') ? xstrndup(name, 1 + strcspn(name + 1, "@")) : NULL;
        if (unversioned)
            name = unversioned;
        if (!bfd_is_und_section(symbol->section))
            add_symbol(module, symbol, listing_entry(listing, i), name, file);
        else if (!(symbol->flags & BSF_WEAK))
            pair_map_intern(&module->table.imports, key_of(pool_copy(&module->strings, name)), 0, 0);
    }
}

static void add_table(struct module *module, bfd *file, Elf *elf, bool dynamic)
{
    struct listing listing = listing_read(file, elf, dynamic);
    module->info.is_stripped &= dynamic || listing.count == 0;
    add_listing(module, &listing);
    free(listing.symbols);
}

void load_symbols(struct module *module)
{
    module->listing = listing_read(module->file, module->elf, false);
    module->info.is_stripped = module->listing.count == 0;
    add_listing(module, &module->listing);
    if (module->info.is_stripped && module->debug_file)
        add_table(module, module->debug_file, module->debug_elf, false);
    if (module->info.is_elf) {
        add_table(module, module->file, module->elf, true);
        stubs_add_plt(module);
        if (module->info.is_stripped)
            stubs_add_variants(module);
    }
    table_settle(module);
}
