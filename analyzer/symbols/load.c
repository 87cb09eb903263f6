// load.c: reads a file's symbol tables.
#include "analyzer/symbols/internal.h"

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

// Assemblers' own labels, such as ARM's "$t", and the linker's marks for the ends of the code.
static bool is_mere_label(const char *name)
{
    return name[0] == '$' || name[0] == '.' || ends_with(name, "etext") || starts_with(name, "__start_") ||
           starts_with(name, "__stop_");
}

static void add_elf_symbol(struct module *module, const GElf_Sym *entry, const char *name, const char *file)
{
    int type = GELF_ST_TYPE(entry->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    bool is_thumb = is_function && module->info.cpu == MODULE_CPU_ARM && (entry->st_value & 1);
    bool is_global = GELF_ST_BIND(entry->st_info) != STB_LOCAL;
    const struct code_section *section = module_section_at(module, entry->st_value - is_thumb);
    if (!section || entry->st_shndx == SHN_ABS ||
        (!is_function && (type != STT_NOTYPE || is_mere_label(name))))
        return;
    uint64_t start = entry->st_value - is_thumb;
    // PowerPC's linker names its stubs itself, as in "00008000.got2.plt_pic32.puts".
    AUTO_FREE char *stub = strstr(name, ".plt_") ? concat(strrchr(name, '.') + 1, "@plt", NULL) : NULL;
    // Among exported symbols alone, the next one may lie beyond any number of unnamed functions.
    uint64_t limit = module->info.is_stripped ? start + 1 : section->end;
    table_add(module, (struct candidate){.symbol = {start, MIN(entry->st_size, section->end - start),
                                                    stub ? stub : name, is_global ? NULL : file, is_global,
                                                    stub != NULL},
                                         .limit = limit,
                                         .is_function = is_function,
                                         .is_weak = GELF_ST_BIND(entry->st_info) == STB_WEAK,
                                         .is_thumb = is_thumb,
                                         .is_resolver = type == STT_GNU_IFUNC});
}

static void load_elf_table(struct module *module, Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    const char *file = NULL;
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            file = name && *name ? name : NULL;
        if (!name || !*name || GELF_ST_TYPE(entry.st_info) == STT_FILE)
            continue;
        AUTO_FREE char *unversioned =
            strchr(name + 1, '@') ? xstrndup(name, 1 + strcspn(name + 1, "@")) : NULL;
        if (unversioned)
            name = unversioned;
        if (entry.st_shndx != SHN_UNDEF)
            add_elf_symbol(module, &entry, name, file);
        else if (GELF_ST_BIND(entry.st_info) == STB_GLOBAL)
            pair_map_intern(&module->table.imports, key_of(pool_copy(&module->strings, name)), 0, 0);
    }
}

static void load_elf(struct module *module)
{
    Elf *elf = elf_section_of_type(module->elf, SHT_SYMTAB) ? module->elf : module->debug_elf;
    Elf_Scn *full = elf_section_of_type(elf, SHT_SYMTAB);
    module->info.is_stripped = !full;
    if (full)
        load_elf_table(module, elf, full);
    load_elf_table(module, module->elf, elf_section_of_type(module->elf, SHT_DYNSYM));
    stubs_add_plt(module);
    if (!full)
        stubs_add_variants(module);
}

// These formats give no sizes, so each symbol reaches to the next.
static void load_other_format(struct module *module)
{
    long size = bfd_get_symtab_upper_bound(module->file);
    AUTO_FREE asymbol **symbols = xmalloc(MAX(size, 1));
    long count = size > 0 ? bfd_canonicalize_symtab(module->file, symbols) : 0;
    const char *file = NULL;
    module->info.is_stripped = count <= 0;
    for (long i = 0; i < count; i++) {
        const asymbol *entry = symbols[i];
        const char *name = entry->name + (entry->name[0] && entry->name[0] == module->info.symbol_prefix);
        uint64_t start = bfd_asymbol_value(entry);
        const struct code_section *section = module_section_at(module, start);
        bool is_global = entry->flags & (BSF_GLOBAL | BSF_WEAK), is_function = entry->flags & BSF_FUNCTION;
        if (entry->flags & BSF_FILE)
            file = entry->name;
        else if (section && section->section == entry->section && *name &&
                 (is_function || !is_mere_label(name)))
            table_add(module, (struct candidate){
                                  .symbol = {start, 0, name, is_global ? NULL : file, is_global, false},
                                  .limit = section->end,
                                  .is_function = is_function});
    }
}

void load_symbols(struct module *module)
{
    if (module->info.is_elf)
        load_elf(module);
    else
        load_other_format(module);
    table_settle(module);
}
