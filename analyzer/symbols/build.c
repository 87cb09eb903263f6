// build.c: which compiler made a module, and with what flags.
#include "analyzer/symbols/debug.h"
#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"

#include <ctype.h>
#include <dwarf.h>

struct producer {
    const char *text;
    uint64_t code_size;
};

// From "GNU C17 12.2.0 -O2", "GCC: (Debian 12.2.0-14) 12.2.0" or "Debian clang version 14.0.6".
static char *compiler_of(const char *text)
{
    const char *name = "gcc", *version = NULL;
    if (strstr(text, "clang version ")) {
        name = "clang";
        version = strstr(text, "clang version ") + strlen("clang version");
    } else if (starts_with(text, "GCC: (") && strstr(text, ") ")) {
        version = strstr(text, ") ") + 1;
    } else if (starts_with(text, "GNU ")) {
        name = starts_with(text, "GNU Fortran") ? "gfortran" : starts_with(text, "GNU C++") ? "g++" : "gcc";
        version = strchr(text + strlen("GNU "), ' ');
    }
    if (version && isdigit((unsigned char)version[1]))
        return xasprintf("%s %.*s", name, (int)strspn(version + 1, "0123456789."), version + 1);
    return xstrndup(text, strstr(text, " -") ? (size_t)(strstr(text, " -") - text) : strlen(text));
}

// The last level given counts, and where flags are recorded, none means -O0.
static char *optimization_of(const char *flags)
{
    const char *level = "-O0";
    for (const char *at = flags; (at = strstr(at, " -O")); at++)
        level = at + 1;
    size_t length = strcspn(level, " ");
    return length == strlen("-O") ? xstrdup("-O1") : xstrndup(level, length);
}

static uint64_t user_code_size(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    AUTO_FREE char *path = dwarf_diename(unit) ? debug_full_path(folder, dwarf_diename(unit)) : NULL;
    if ((path && path_is_system_source(path)) || dwarf_srclang(unit) == DW_LANG_Mips_Assembler)
        return 0;
    uint64_t size = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
        size += end - start;
    return size;
}

static const char *main_producer(struct module *module)
{
    ARRAY(struct producer) producers = {0};
    struct pair_map by_text = {0};
    struct producer best = {0};
    Dwarf_Die die, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(debug_dwarf(module), cu, &cu, NULL, &type, &die, &split) == 0;) {
        Dwarf_Attribute attribute;
        Dwarf_Die *unit = type == DW_UT_skeleton && split.addr ? &split : &die;
        const char *text = unit->addr ? dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) : NULL;
        if (!text)
            continue;
        text = pool_copy(&module->strings, text);
        uint32_t index = pair_map_intern(&by_text, key_of(text), 0, producers.count);
        if (index >= producers.count)
            ARRAY_PUSH(producers, (struct producer){text, 0});
        producers.items[index].code_size += user_code_size(&die);
        if (producers.items[index].code_size > best.code_size)
            best = producers.items[index];
    }
    free(producers.items);
    pair_map_free(&by_text);
    return best.text;
}

// Each compiler that had a hand in the file leaves a line. gcc built the start-up code, so it comes second.
static const char *comment_producer(struct module *module)
{
    asection *section = module->file ? bfd_get_section_by_name(module->file, ".comment") : NULL;
    AUTO_FREE uint8_t *bytes = NULL;
    if (!section || !bfd_malloc_and_get_section(module->file, section, &bytes))
        return NULL;
    const char *found = NULL;
    for (size_t at = 0, size = bfd_section_size(section); at < size;) {
        AUTO_FREE char *line =
            xstrndup((const char *)bytes + at, strnlen((const char *)bytes + at, size - at));
        if (strstr(line, "clang version "))
            return pool_copy(&module->strings, line);
        if (starts_with(line, "GCC: "))
            found = pool_copy(&module->strings, line);
        at += strlen(line) + 1;
    }
    return found;
}

struct module_build module_build(struct module *module)
{
    const char *producer = module->info.is_recorded ? module->recording.producer : main_producer(module);
    const char *flags = producer ? strstr(producer, " -") : NULL;
    producer = producer ? producer : comment_producer(module);
    return (struct module_build){
        .compiler = producer ? pool_take(&module->strings, compiler_of(producer)) : NULL,
        .optimization = flags ? pool_take(&module->strings, optimization_of(flags)) : NULL,
        .flags = flags ? flags + 1 : NULL,
        .producer = producer,
    };
}
