// stubs.c: names for ELF code that no symbol table lists: PLT stubs, and a stripped library's IFUNC variants.
#include "analyzer/symbols/internal.h"
#include "analyzer/symbols/walk.h"
#include "analyzer/util/text.h"

// A stub leads to another module, or to a function that is out of a branch's reach.
char *stub_name(const char *symbol)
{
    static const struct {
        const char *prefix, *suffix;
    } marks[] = {
        {"", "$plt"},      {"", "$pltgot"},        {"", "$thunk"},      // mold
        {"__", "_veneer"}, {"__", "_from_thumb"},  {"__", "_from_arm"}, // GNU ld
        {"__plt_", ""},    {"__long_branch_", ""},                      // lld
    };
    static const char *const lld_cpus[] = {"__AArch64", "__ARM", "__Thumb", "__LongThunk_"};
    if (!starts_with(symbol, "__") && !strpbrk(symbol, "$."))
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
        int length = (int)(strlen(symbol) - strlen(marks[i].prefix) - strlen(marks[i].suffix));
        if (length > 0 && starts_with(symbol, marks[i].prefix) && ends_with(symbol, marks[i].suffix))
            return xasprintf("%.*s@plt", length, symbol + strlen(marks[i].prefix));
    }
    for (size_t i = 0; i < ARRAY_SIZE(lld_cpus); i++)
        if (starts_with(symbol, lld_cpus[i]) && strstr(symbol, "Thunk_"))
            return concat(strstr(symbol, "Thunk_") + strlen("Thunk_"), "@plt", NULL);
    // GNU ld for PowerPC, as in "00008000.got2.plt_pic32.puts".
    bool is_numbered = strspn(symbol, "0123456789abcdef") == strlen("00008000");
    return is_numbered && (strstr(symbol, ".plt_") || strstr(symbol, ".long_branch"))
               ? concat(strrchr(symbol, '.') + 1, "@plt", NULL)
               : NULL;
}

// The best name among the IFUNCs whose resolver is at this address. `resolvers` maps addresses to candidates.
static const char *resolver_name(const struct module *module, const struct pair_map *resolvers,
                                 uint64_t address)
{
    uint32_t index = pair_map_find(resolvers, address, 0);
    return index == PAIR_MAP_ABSENT ? NULL : module->table.candidates.items[index].symbol.name;
}

static struct pair_map index_resolvers(const struct module *module)
{
    struct pair_map resolvers = {0};
    // Public names first. Of strchr and index, or memcmp and bcmp, the standard's name is the strong one.
    for (int pass = 0; pass < 3; pass++)
        for (size_t i = 0; i < module->table.candidates.count; i++) {
            const struct candidate *candidate = &module->table.candidates.items[i];
            bool is_public = candidate->symbol.name[0] != '_';
            if (candidate->is_resolver && (pass == 2 || (is_public && (pass == 1 || !candidate->is_weak))))
                pair_map_intern(&resolvers, candidate->symbol.start, 0, i);
        }
    return resolvers;
}

static bool read_relocation(Elf_Data *data, uint32_t type, int index, GElf_Rela *out)
{
    GElf_Rel plain;
    if (type == SHT_RELA)
        return gelf_getrela(data, index, out);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *out = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static bool is_in_got(const struct module *module, uint64_t address)
{
    static const char *const names[] = {".got", ".got.plt"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        const asection *got = bfd_get_section_by_name(module->file, names[i]);
        if (got && address - bfd_section_vma(got) < bfd_section_size(got))
            return true;
    }
    return false;
}

static void read_slots(struct module *module, Elf_Scn *section, const GElf_Shdr *header,
                       const struct pair_map *resolvers)
{
    struct symbol_table *table = &module->table;
    Elf_Scn *linked = elf_getscn(module->elf, header->sh_link);
    Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(linked, NULL);
    GElf_Shdr symbols_header = {0};
    gelf_getshdr(linked, &symbols_header);
    GElf_Rela relocation;
    for (int i = 0; data && read_relocation(data, header->sh_type, i, &relocation); i++) {
        const char *name = resolver_name(module, resolvers, relocation.r_addend);
        GElf_Sym symbol;
        if (GELF_R_SYM(relocation.r_info) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            name = elf_strptr(module->elf, symbols_header.sh_link, symbol.st_name);
        if (!name || !*name || !is_in_got(module, relocation.r_offset))
            continue;
        pair_map_intern(&table->slots, relocation.r_offset, 0, table->slot_names.count);
        ARRAY_PUSH(table->slot_names, pool_copy(&module->strings, name));
    }
}

static void add_stub(struct module *module, const char *target, uint64_t start, uint64_t size, uint64_t limit)
{
    AUTO_FREE char *name = concat(target, "@plt", NULL);
    symbol_table_add(module, (struct candidate){.symbol = {start, size, name, .is_plt = true},
                                                .limit = limit,
                                                .is_function = true});
}

// Each stub jumps through one GOT entry. On x86 stubs take 16 bytes or 8, and go on after that jump;
// elsewhere it ends them.
static void add_stubs_of(struct module *module, const struct code_section *plt)
{
    enum { X86_STUB = 16 };
    enum module_cpu cpu = module->info.cpu;
    struct walk walk = walk_start(module, plt->start, plt->end - plt->start, false);
    uint64_t last_end = plt->start; // Of the previous jump.
    while (walk_step(&walk)) {
        if (!walk.instruction.through_slot)
            continue;
        const char *name = table_slot_name(module, walk.instruction.target);
        uint64_t start = walk.address - (walk.address - plt->start) % X86_STUB;
        start += start < last_end ? X86_STUB / 2 : 0;
        last_end = walk.next;
        if (name && (cpu == MODULE_CPU_X86_64 || cpu == MODULE_CPU_I386)) {
            add_stub(module, name, start, 0, MIN(start + X86_STUB, plt->end));
        } else if (name) {
            uint64_t size = cpu == MODULE_CPU_ARM ? 12 : 16;
            add_stub(module, name, walk.next - size, size, walk.next);
        }
    }
    // What comes before the first stub asks the dynamic linker for a function's address.
    symbol_table_add(module,
                     (struct candidate){.symbol = {plt->start, 0, "_dl_runtime_resolve@plt", .is_plt = true},
                                        .limit = plt->end});
}

// For other CPUs libbfd may know the stubs, if it was built for them.
static void add_synthetic_stubs(struct module *module)
{
    struct listing listing = listing_read(module->file, module->elf, true);
    AUTO_FREE asymbol **dynamic = listing.symbols;
    AUTO_FREE asymbol *stubs = NULL;
    long count = listing.count
                     ? bfd_get_synthetic_symtab(module->file, 0, NULL, (long)listing.count, dynamic, &stubs)
                     : 0;
    for (long i = 0; i < count; i++) {
        uint64_t start = bfd_asymbol_value(&stubs[i]);
        const struct code_section *section = module_section_at(module, start);
        AUTO_FREE char *target = xstrndup(stubs[i].name, strcspn(stubs[i].name, "+@"));
        if (section && ends_with(stubs[i].name, "@plt"))
            add_stub(module, target, start, 0, section->end);
    }
}

void stubs_add_plt(struct module *module)
{
    if (module->info.cpu == MODULE_CPU_OTHER) {
        add_synthetic_stubs(module);
        return;
    }
    struct pair_map resolvers = index_resolvers(module);
    GElf_Shdr header;
    for (Elf_Scn *section = elf_nextscn(module->elf, NULL); section;
         section = elf_nextscn(module->elf, section))
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
            read_slots(module, section, &header, &resolvers);
    pair_map_free(&resolvers);
    ARRAY_EACH (code, module->sections)
        if (starts_with(bfd_section_name(code->section), ".plt") ||
            strcmp(bfd_section_name(code->section), ".iplt") == 0)
            add_stubs_of(module, code);
}

// Without the C library's debug file, the code behind strlen or memcpy has no symbol. But the resolver
// that picks it is exported, and takes the address of each variant.
void stubs_add_variants(struct module *module)
{
    if (module->table.resolvers.count == 0)
        return;
    struct pair_map resolvers = index_resolvers(module);
    for (size_t i = 0, count = module->table.candidates.count; i < count; i++) {
        struct symbol resolver = module->table.candidates.items[i].symbol;
        if (pair_map_find(&resolvers, resolver.start, 0) != i)
            continue;
        struct walk walk = walk_start(module, resolver.start, resolver.size, false);
        while (walk_step(&walk)) {
            const struct extent *variant = walk.instruction.kind == INSTRUCTION_ADDRESS
                                               ? extent_at(module, walk.instruction.target)
                                               : NULL;
            if (variant && variant->start == walk.instruction.target)
                symbol_table_add(module, (struct candidate){.symbol = {variant->start, variant->size,
                                                                       resolver.name, .is_global = false},
                                                            .is_function = true});
        }
    }
    pair_map_free(&resolvers);
}
