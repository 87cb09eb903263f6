#include "analyzer/symbols/raw.h"

#include "analyzer/symbols/debug.h"

// A symbol that libbfd might name a function after.
struct landmark {
    uint64_t address;
    uint32_t index;
};

struct raw_view {
    ARRAY(struct raw_symbol) symbols;
    ARRAY(struct landmark) landmarks;
    ARRAY(asymbol *) nearby;
    ARRAY(struct raw_line) changes;
    bool has_changes, keeps_strays;
};

// The strings of the full symbol table, if they end as they should.
static Elf_Data *elf_strings(struct module *module)
{
    Elf_Scn *section = elf_section_of_type(module->elf, SHT_SYMTAB);
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return NULL;
    Elf_Data *strings = elf_getdata(elf_getscn(module->elf, header.sh_link), NULL);
    return strings && strings->d_buf && strings->d_size && !((char *)strings->d_buf)[strings->d_size - 1]
               ? strings
               : NULL;
}

static struct raw_symbol describe(asymbol *entry)
{
    const asection *section = entry->section;
    return (struct raw_symbol){
        .address = bfd_asymbol_value(entry),
        .name = entry->name,
        .strings_end = entry->name + strlen(entry->name) + 1,
        .section = bfd_section_name(section),
        .nm_class = (char)bfd_decode_symclass(entry),
        .is_function = entry->flags & BSF_FUNCTION,
        .is_global = entry->flags & BSF_GLOBAL,
        .is_weak = entry->flags & BSF_WEAK,
        .is_debugging = entry->flags & BSF_DEBUGGING,
        .in_code = section->flags & SEC_CODE,
    };
}

// Windows keeps the longer names in one table, in the symbols' order.
static void join_long_names(struct raw_view *raw)
{
    enum { SHORT_NAME_SIZE = 8 };
    const struct raw_symbol *following = NULL;
    for (size_t i = raw->symbols.count; i-- > 0;) {
        struct raw_symbol *symbol = &raw->symbols.items[i];
        if (following && symbol->strings_end == following->name)
            symbol->strings_end = following->strings_end;
        if (strlen(symbol->name) > SHORT_NAME_SIZE)
            following = symbol;
    }
}

static void read_table(struct module *module, struct raw_view *raw)
{
    const Elf_Data *strings = elf_strings(module);
    for (size_t i = 0; i < module->listing.count; i++) {
        asymbol *original = module->listing.symbols[i];
        struct raw_symbol symbol = describe(original);
        GElf_Sym entry = listing_entry(&module->listing, i);
        if (strings && entry.st_name && entry.st_name < strings->d_size) {
            symbol.size = entry.st_size;
            symbol.name = (const char *)strings->d_buf + entry.st_name;
            symbol.strings_end = (const char *)strings->d_buf + strings->d_size;
        }
        // A libbfd that was not built for ARM leaves the Thumb bit in.
        if (module->info.cpu == MODULE_CPU_ARM && symbol.is_function) {
            symbol.address &= ~UINT64_C(1);
            original->value &= ~(symvalue)1;
        }
        if (symbol.in_code && symbol.name[0] != '$' && !(original->flags & (BSF_SECTION_SYM | BSF_OBJECT)))
            ARRAY_PUSH(raw->landmarks, (struct landmark){symbol.address, i});
        ARRAY_PUSH(raw->symbols, symbol);
    }
    if (!module->info.is_elf)
        join_long_names(raw);
}

static int compare_landmarks(const void *left, const void *right)
{
    const struct landmark *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->index, b->index);
}

static struct raw_view *view_of(struct module *module)
{
    if (!module->raw) {
        module->raw = xcalloc(1, sizeof *module->raw);
        read_table(module, module->raw);
        ARRAY_SORT(module->raw->landmarks, compare_landmarks);
    }
    return module->raw;
}

const struct raw_symbol *raw_symbols(struct module *module, size_t *count)
{
    struct raw_view *raw = view_of(module);
    *count = raw->symbols.count;
    return raw->symbols.items;
}

void raw_keep_stray_lines(struct module *module)
{
    view_of(module)->keeps_strays = true;
}

// Where DWARF gives no linkage name, libbfd searches all the symbols that it was handed for the nearest one
// below. Handing it only those gives the same answer without the cost.
static asymbol **symbols_near(struct module *module, uint64_t address)
{
    struct raw_view *raw = view_of(module);
    size_t end = COUNT_UP_TO(raw->landmarks, address), first = end;
    while (first > 0 && raw->landmarks.items[first - 1].address == raw->landmarks.items[end - 1].address)
        first--;
    raw->nearby.count = 0;
    for (size_t i = first; i < end; i++)
        ARRAY_PUSH(raw->nearby, module->listing.symbols[raw->landmarks.items[i].index]);
    ARRAY_PUSH(raw->nearby, NULL);
    return raw->nearby.items;
}

// Present only under LeakSanitizer. libbfd 2.40 loses some file names while it reads DWARF.
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

static bool ask_libbfd(struct module *module, const struct code_section *code, asymbol **symbols,
                       struct raw_line *line)
{
    if (__lsan_disable)
        __lsan_disable();
    bool found = bfd_find_nearest_line(module->file, code->section, symbols, line->address - code->start,
                                       &line->file, &line->function, &line->line);
    if (__lsan_enable)
        __lsan_enable();
    return found && line->file && line->function && line->line;
}

static bool is_name_of_any(const char *name, asymbol **symbols)
{
    while (*symbols && (*symbols)->name != name)
        symbols++;
    return *symbols;
}

// The strings are libbfd's, and last only until the next look-up.
static bool look_up(struct module *module, uint64_t address, struct raw_line *line)
{
    const struct code_section *code = module_section_at(module, address);
    *line = (struct raw_line){.address = address};
    if (!code || module->info.is_object || !module->info.has_debug_info ||
        address < module->info.text_start || address >= module->info.text_end)
        return false;
    if (!module->info.is_elf && !view_of(module)->keeps_strays && debug_dwarf(module)) {
        struct debug_frame frames[MODULE_MAX_FRAMES];
        debug_frames(module, address, frames);
        if (!frames[0].line)
            return false;
    }
    asymbol **symbols = module->info.is_elf ? symbols_near(module, address) : module->listing.symbols;
    bool found = ask_libbfd(module, code, symbols, line);
    // For an inlined function without a linkage name, only the very first answer is the symbol around it.
    if (found && module->info.is_elf && is_name_of_any(line->function, symbols))
        found = ask_libbfd(module, code, symbols, line);
    if (found)
        return true;
    *line = (struct raw_line){.address = address};
    return false;
}

bool raw_line_at(struct module *module, uint64_t address, struct raw_line *line)
{
    if (!look_up(module, address, line))
        return false;
    line->file = pool_copy(&module->strings, line->file);
    line->function = pool_copy(&module->strings, line->function);
    return true;
}

// One bit for each byte of .text, which sorts the addresses and drops repeats in one go.
struct boundaries {
    uint64_t start, size;
    uint64_t *bits;
};

static void mark(void *context, uint64_t address)
{
    struct boundaries *boundaries = context;
    uint64_t offset = address - boundaries->start;
    if (offset < boundaries->size)
        boundaries->bits[offset / 64] |= UINT64_C(1) << offset % 64;
}

static const char *same_or_pooled(struct module *module, const char *text, const char *previous)
{
    return !text                                     ? NULL
           : previous && strcmp(text, previous) == 0 ? previous
                                                     : pool_copy(&module->strings, text);
}

static void note_change(struct module *module, uint64_t address)
{
    struct raw_view *raw = module->raw;
    struct raw_line line,
        last = raw->changes.count ? raw->changes.items[raw->changes.count - 1] : (struct raw_line){0};
    look_up(module, address, &line);
    line.file = same_or_pooled(module, line.file, last.file);
    line.function = same_or_pooled(module, line.function, last.function);
    if (line.file != last.file || line.function != last.function || line.line != last.line)
        ARRAY_PUSH(raw->changes, line);
}

static void find_changes(struct module *module, struct raw_view *raw)
{
    const struct module_info *info = &module->info;
    struct boundaries boundaries = {info->text_start, info->text_end - info->text_start, NULL};
    AUTO_FREE uint64_t *bits = boundaries.bits = xcalloc(boundaries.size / 64 + 1, sizeof *bits);
    debug_each_boundary(module, mark, &boundaries);
    for (uint64_t at = info->text_start; raw->keeps_strays && !info->is_elf && at < info->text_end; at++)
        mark(&boundaries, at);
    ARRAY_EACH (landmark, raw->landmarks)
        mark(&boundaries, landmark->address);
    for (uint64_t word = 0; word <= boundaries.size / 64; word++)
        for (uint64_t left = bits[word]; left; left &= left - 1)
            note_change(module, boundaries.start + 64 * word + __builtin_ctzll(left));
}

const struct raw_line *raw_line_changes(struct module *module, size_t *count)
{
    struct raw_view *raw = view_of(module);
    if (!raw->has_changes && module->file && module->info.has_debug_info)
        find_changes(module, raw);
    raw->has_changes = true;
    *count = raw->changes.count;
    return raw->changes.items;
}

void raw_free(struct raw_view *raw)
{
    if (!raw)
        return;
    free(raw->symbols.items);
    free(raw->landmarks.items);
    free(raw->nearby.items);
    free(raw->changes.items);
    free(raw);
}
