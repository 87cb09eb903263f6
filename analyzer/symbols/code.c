#include "analyzer/symbols/code.h"

#include "analyzer/symbols/internal.h"
#include "analyzer/symbols/walk.h"
#include "analyzer/util/text.h"

bool is_cyg_hook_name(const char *name)
{
    return starts_with(name, "__cyg_profile_func_"); // In glibc, enter and exit are one function.
}

static bool is_any_hook_name(const char *name)
{
    return name_is_mcount(name) || is_cyg_hook_name(name);
}

static bool is_thumb(const struct module *module, const struct symbol *symbol)
{
    return module->table.is_thumb[symbol - module->table.symbols.items];
}

static struct walk walk_symbol(struct module *module, const struct symbol *symbol)
{
    return walk_start(module, symbol->start, symbol->size, is_thumb(module, symbol));
}

// An IFUNC's own symbol is its resolver, not the code that runs, so that counts as imported.
static struct code_target target_by_name(struct module *module, const char *name, uint64_t stub)
{
    if (!name)
        return (struct code_target){CODE_TARGET_UNKNOWN, 0, NULL};
    const struct symbol *own = table_imports(module, name) ? NULL : module_symbol_named(module, name);
    if (own && own->is_global && pair_map_find(&module->table.resolvers, key_of(name), 0) == PAIR_MAP_ABSENT)
        return (struct code_target){CODE_TARGET_LOCAL, own->start, own->name};
    return (struct code_target){CODE_TARGET_IMPORTED, stub, name};
}

// Thumb code enters an ARM stub through two instructions before it, the first of which is BX pc.
static uint64_t skip_thumb_entry(struct module *module, uint64_t address)
{
    size_t size;
    const uint8_t *bytes = module->info.cpu == MODULE_CPU_ARM ? module_code_at(module, address, &size) : NULL;
    return bytes && size > 4 && little_endian(bytes, 2) == 0x4778 ? address + 4 : address;
}

// Code hardened against speculation calls through a pointer by way of a thunk.
static bool is_retpoline(const struct symbol *symbol)
{
    return starts_with(symbol->name, "__x86_indirect_thunk") || starts_with(symbol->name, "__llvm_retpoline");
}

static struct code_target target_of(struct module *module, const struct instruction *instruction)
{
    if (instruction->through_slot)
        return target_by_name(module, table_slot_name(module, instruction->target), 0);
    uint64_t address = instruction->target;
    const struct symbol *symbol = module_symbol_at(module, address);
    if (!symbol)
        symbol = module_symbol_at(module, address = skip_thumb_entry(module, address));
    if (symbol && symbol->is_plt) {
        AUTO_FREE char *name = xstrndup(symbol->name, strlen(symbol->name) - strlen("@plt"));
        return target_by_name(module, pool_copy(&module->strings, name), symbol->start);
    }
    // Bytes that only look like a call hardly ever lead to the very start of a function.
    if (symbol ? symbol->start != address || is_retpoline(symbol) : !module_section_at(module, address))
        return (struct code_target){CODE_TARGET_UNKNOWN, 0, NULL};
    return (struct code_target){CODE_TARGET_LOCAL, address, symbol ? symbol->name : NULL};
}

static struct code_target call_of_size(struct module *module, uint64_t return_address, unsigned size,
                                       bool thumb)
{
    struct walk walk = walk_start(module, return_address - size, size, thumb);
    // Code from `hprof instrument` counts a tail call at the end of its jump.
    if (walk_step(&walk) && walk.next == return_address &&
        (walk.instruction.kind == INSTRUCTION_CALL ||
         (walk.instruction.kind == INSTRUCTION_JUMP && module->info.has_blocks)))
        return target_of(module, &walk.instruction);
    return (struct code_target){CODE_TARGET_UNKNOWN, 0, NULL};
}

// With -fno-plt the destination is loaded from the GOT, a few instructions before the call.
static struct code_target aarch64_call_before(struct module *module, uint64_t return_address)
{
    enum { LOOK_BACK = 32 };
    const struct code_section *section = module_section_at(module, return_address - 1);
    uint64_t size = section && return_address % 4 == 0 ? MIN(LOOK_BACK, return_address - section->start) : 0;
    struct walk walk = walk_start(module, return_address - size, size, false);
    while (walk_step(&walk))
        if (walk.next == return_address && walk.instruction.kind == INSTRUCTION_CALL)
            return target_of(module, &walk.instruction);
    return (struct code_target){CODE_TARGET_UNKNOWN, 0, NULL};
}

struct code_target code_call_before(struct module *module, uint64_t return_address)
{
    enum { X86_DIRECT = 5, X86_THROUGH_SLOT = 6, ARM_CALL = 4 };
    if (module->info.cpu == MODULE_CPU_ARM) {
        const struct symbol *caller = module_symbol_at(module, (return_address & ~UINT64_C(1)) - 1);
        bool thumb = caller ? is_thumb(module, caller) : return_address & 1;
        return call_of_size(module, return_address & ~UINT64_C(1), ARM_CALL, thumb);
    }
    if (module->info.cpu == MODULE_CPU_AARCH64)
        return aarch64_call_before(module, return_address);
    struct code_target target = call_of_size(module, return_address, X86_DIRECT, false);
    return target.kind != CODE_TARGET_UNKNOWN ? target
                                              : call_of_size(module, return_address, X86_THROUGH_SLOT, false);
}

// Steps to the next call of a named function, or jump to one from this symbol.
static bool next_branch(struct module *module, const struct symbol *symbol, struct walk *walk,
                        struct code_branch *branch)
{
    while (walk_step(walk)) {
        const struct instruction *instruction = &walk->instruction;
        bool is_call = instruction->kind == INSTRUCTION_CALL;
        bool leaves = instruction->through_slot || instruction->target - symbol->start >= symbol->size;
        if (!is_call && !(instruction->kind == INSTRUCTION_JUMP && leaves))
            continue;
        *branch = (struct code_branch){walk->address, walk->next, is_call, target_of(module, instruction)};
        if (branch->target.name)
            return true;
    }
    return false;
}

struct code_branch *code_branches(struct module *module, const struct symbol *symbol, size_t *count)
{
    ARRAY(struct code_branch) branches = {0};
    struct walk walk = walk_symbol(module, symbol);
    for (struct code_branch branch; next_branch(module, symbol, &walk, &branch);)
        ARRAY_PUSH(branches, branch);
    *count = branches.count;
    return branches.items;
}

uint64_t code_pointer_tail_call(struct module *module, const struct symbol *symbol)
{
    struct walk walk = walk_symbol(module, symbol);
    while (walk_step(&walk)) {
        const struct instruction *instruction = &walk.instruction;
        bool reads_variable = instruction->kind == INSTRUCTION_JUMP && instruction->through_slot &&
                              !table_slot_name(module, instruction->target);
        if ((instruction->is_pointer_jump || reads_variable) &&
            !extent_has_frame_at(module, symbol->start, walk.address))
            return walk.address;
    }
    return 0;
}

bool code_jumps_before(struct module *module, const struct symbol *symbol, uint64_t address)
{
    struct walk walk = walk_symbol(module, symbol);
    while (walk_step(&walk) && walk.next < address)
        if (walk.instruction.kind == INSTRUCTION_JUMP)
            return true;
    return false;
}

// A hook is called on entry, after at most a few helpers such as a stack probe or a sanitizer's.
static bool calls_on_entry(struct module *module, const struct symbol *symbol,
                           bool (*is_wanted)(const char *name))
{
    enum { MOST_CALLS_BEFORE = 4 };
    struct walk walk = walk_symbol(module, symbol);
    struct code_branch branch;
    for (int calls = 0; calls <= MOST_CALLS_BEFORE && next_branch(module, symbol, &walk, &branch);
         calls += branch.is_call)
        if (branch.is_call && is_wanted(branch.target.name))
            return true;
    return false;
}

bool code_calls_any(struct module *module, bool (*is_wanted)(const char *name))
{
    ARRAY_EACH (symbol, module->table.symbols)
        if (calls_on_entry(module, symbol, is_wanted))
            return true;
    return false;
}

static bool can_read_calls(struct module *module)
{
    size_t size;
    return module->info.cpu != MODULE_CPU_OTHER && module_code_at(module, module->info.code_start, &size);
}

// The large code model, and ARM's long calls, reach even the hook through a register.
static bool follows_register_call(struct module *module, uint64_t address)
{
    size_t size;
    const uint8_t *bytes = module_code_at(
        module, (module->info.cpu == MODULE_CPU_ARM ? address & ~UINT64_C(1) : address) - 4, &size);
    if (!bytes || size < 4)
        return false;
    uint32_t word = little_endian(bytes, 4);
    if (module->info.cpu == MODULE_CPU_AARCH64)
        return (word & 0xfffffc1f) == 0xd63f0000;
    if (module->info.cpu == MODULE_CPU_ARM)
        return (word & 0xfffffff0) == 0xe12fff30 || (word >> 16 & 0xff87) == 0x4780;
    return (word >> 16 & 0xf8ff) == 0xd0ff;
}

enum code_answer code_follows_hook(struct module *module, uint64_t address)
{
    if (!can_read_calls(module))
        return CODE_CANNOT_TELL;
    struct code_target target = code_call_before(module, address);
    if (target.name)
        return is_any_hook_name(target.name) ? CODE_YES : CODE_NO;
    return target.kind == CODE_TARGET_LOCAL || follows_register_call(module, address) ? CODE_CANNOT_TELL
                                                                                      : CODE_NO;
}

static bool counts_blocks(struct module *module, const struct symbol *symbol)
{
    asection *section = bfd_get_section_by_name(module->file, BLOCK_RECORDS_SECTION);
    AUTO_FREE bfd_byte *bytes = NULL;
    if (!module->block_entries.count && bfd_malloc_and_get_section(module->file, section, &bytes))
        for (size_t at = 0; bytes && at + sizeof(struct block_record) <= section->size;
             at += sizeof(struct block_record)) {
            const struct block_record *record = (const struct block_record *)(bytes + at);
            if (record->kind == BLOCK_ENTRY)
                pair_map_intern(&module->block_entries, section->vma + at + (uint64_t)record->code, 0, 0);
        }
    pair_map_intern(&module->block_entries, 0, 1, 0); // So that it is not empty again.
    return pair_map_find(&module->block_entries, symbol->start, 0) != PAIR_MAP_ABSENT;
}

enum code_answer code_is_instrumented(struct module *module, const struct symbol *symbol)
{
    if (module->info.has_blocks && counts_blocks(module, symbol))
        return CODE_YES;
    if (!can_read_calls(module))
        return CODE_CANNOT_TELL;
    return calls_on_entry(module, symbol, is_any_hook_name) ? CODE_YES : CODE_NO;
}
