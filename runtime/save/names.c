#include "runtime/save/names.h"
#include "gmon/write.h"
#include "runtime/core/procfs.h"
#include "runtime/core/sort.h"

#include <string.h>

static size_t mention_count(const struct names *names)
{
    return names->mentions.size / sizeof(frame_t);
}

static size_t first_mention_from(const struct names *names, frame_t address)
{
    return sort_find((const frame_t *)names->mentions.data, mention_count(names), address);
}

void names_mention(struct names *names, frame_t address)
{
    if (address)
        buffer_append(&names->mentions, &address, sizeof address);
}

// The path may lead to a newer build by now.
static bool is_same_build(const struct elf_file *file, const struct gmon_module *module)
{
    const Elf64_Shdr *section = elf_file_section(file, ".note.gnu.build-id");
    const uint8_t *note = elf_file_contents(file, section);
    size_t size = module->build_id_size;
    return size && note && section->sh_size >= size &&
           !memcmp(note + section->sh_size - size, module->build_id, size);
}

static bool open_module(const struct store *store, uint32_t number, struct elf_file *file)
{
    const struct gmon_module *module = &store->modules->rows[number].facts;
    struct procfs_path executable = procfs_path(store->proc_id, 0, "exe");
    const char *paths[] = {number == MODULE_EXECUTABLE ? executable.text : NULL, module->path};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (!paths[i] || !elf_file_open(paths[i], file))
            continue;
        bool has_id = module->build_id_size && !(module->flags & GMON_MODULE_ID_IS_CRC);
        if (!has_id || is_same_build(file, module))
            return true;
        elf_file_close(file);
    }
    return false;
}

static void add_if_mentioned(struct names *names, uint32_t module, const Elf64_Sym *symbol,
                             const struct elf_symbols *table)
{
    const frame_t *mentions = (const frame_t *)names->mentions.data;
    frame_t start = frame_make(module, symbol->st_value);
    size_t first = first_mention_from(names, start), at = first;
    for (; at < mention_count(names) && mentions[at] - start < symbol->st_size; at++)
        ((frame_t *)names->starts.data)[at] = start;
    if (at == first || symbol->st_name >= table->strings_size)
        return;
    const char *name = table->strings + symbol->st_name;
    uint32_t flags = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? 0 : GMON_SYMBOL_GLOBAL;
    gmon_put_symbol(&names->rows,
                    &(struct gmon_symbol){frame_address(start), symbol->st_size, (char *)name, flags});
    names->row_count++;
}

static bool has_word(const char *text, const char *word)
{
    for (size_t length = strlen(word); *text; text++)
        if (*text == *word && !strncmp(text, word, length))
            return true;
    return false;
}

// Without reading DWARF: gcc's description of instrumented code, or clang's of any, among the first strings.
static void find_producer(struct names *names, const struct elf_file *file)
{
    enum { MOST_BYTES = 1 << 18 };
    const Elf64_Shdr *section = elf_file_section(file, ".debug_str");
    const char *text = elf_file_contents(file, section);
    if (!text || !section->sh_size || section->sh_flags & SHF_COMPRESSED || text[section->sh_size - 1])
        return;
    for (const char *end = text + (section->sh_size < MOST_BYTES ? section->sh_size : MOST_BYTES); text < end;
         text += strlen(text) + 1)
        if (strncmp(text, "GNU ", 4) ? has_word(text, "clang version ")
                                     : has_word(text, " -p ") || has_word(text, " -finstrument-functions")) {
            buffer_append(&names->producer, text, strlen(text) + 1);
            return;
        }
}

static void add_functions(struct names *names, uint32_t module, struct elf_symbols table)
{
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym *symbol = &table.symbols[i];
        int type = ELF64_ST_TYPE(symbol->st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF)
            add_if_mentioned(names, module, symbol, &table);
    }
}

// Of a module whose file has been deleted or replaced, only what it exports is known.
static void read_module(struct names *names, const struct store *store, uint32_t module, bool is_wanted)
{
    const struct module_row *row = module_table_row(store->modules, module);
    struct elf_file file;
    if (!row || row->facts.flags & GMON_MODULE_VDSO)
        return;
    if (!open_module(store, module, &file)) {
        add_functions(names, module, row->exports);
        return;
    }
    if (module == MODULE_EXECUTABLE)
        find_producer(names, &file);
    if (is_wanted)
        add_functions(names, module, elf_file_symbols(&file));
    elf_file_close(&file);
}

static void sort_mentions(struct names *names)
{
    frame_t *mentions = (frame_t *)names->mentions.data;
    sort_words(mentions, mention_count(names));
    size_t distinct = 0;
    for (size_t i = 0; i < mention_count(names); i++)
        if (!distinct || mentions[i] != mentions[distinct - 1])
            mentions[distinct++] = mentions[i];
    names->mentions.size = distinct * sizeof *mentions;
}

void names_look_up(struct names *names, const struct store *store, const bool *wanted, uint32_t module_count)
{
    sort_mentions(names);
    if (!buffer_extend(&names->starts, names->mentions.size))
        return;
    for (uint32_t module = 1; module <= module_count; module++)
        if (first_mention_from(names, frame_make(module, 0)) <
            first_mention_from(names, frame_make(module + 1, 0)))
            read_module(names, store, module, wanted[module]);
}

frame_t names_function(const struct names *names, frame_t address)
{
    size_t at = first_mention_from(names, address);
    bool found = at < names->starts.size / sizeof address && ((frame_t *)names->mentions.data)[at] == address;
    return found ? ((frame_t *)names->starts.data)[at] : 0;
}

void names_free(struct names *names)
{
    buffer_free(&names->mentions);
    buffer_free(&names->starts);
    buffer_free(&names->rows);
    buffer_free(&names->producer);
}
