// The names of a module's global and static variables.
#include "analyzer/symbols/internal.h"

static char *find_in(struct module *module, Elf *elf, uint32_t type, uint64_t address, uint64_t *offset)
{
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_section_of_type(elf, type) : NULL;
    Elf_Data *entries = section && gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    GElf_Sym entry;
    for (int i = 1; entries && gelf_getsym(entries, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || address - entry.st_value >= entry.st_size)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        *offset = address - entry.st_value;
        // A function's static variable is "name.1" to gcc.
        return !name ? NULL : name[0] == '.' ? xstrdup(name) : name_short(name, module->language);
    }
    return NULL;
}

char *module_variable_at(struct module *module, uint64_t address, uint64_t *offset)
{
    return find_in(module, module->elf, SHT_SYMTAB, address, offset)
               ?: find_in(module, module->debug_elf, SHT_SYMTAB, address, offset)
                      ?: find_in(module, module->elf, SHT_DYNSYM, address, offset);
}
