// -c. gprof takes any bytes that look like a call for one; hprof decodes the instructions.
#include "analyzer/gprof/records.h"
#include "analyzer/gprof/symspec.h"
#include "analyzer/symbols/code.h"
#include "analyzer/util/text.h"

enum { X86_CALL = 0xe8, X86_CALL_SIZE = 5, AARCH64_BRANCH_MASK = 0x7c000000, AARCH64_BRANCH = 0x14000000 };

// The first histogram that covers any of the addresses, or NULL.
static const struct gprof_histogram *histogram_over(const struct gprof_table *table, uint64_t first,
                                                    uint64_t last)
{
    ARRAY_EACH (histogram, table->histograms)
        if (histogram->low <= last && first < histogram->high)
            return histogram;
    return NULL;
}

// With -l, gprof takes a call of a line for one of the function around it, if the caller has such a call.
static bool is_known_call(const struct gprof_table *table, uint32_t caller, uint64_t target)
{
    uint32_t function = gprof_callee_at(table, target);
    return function != GPROF_NONE && target <= table->symbols.items[function].last_address &&
           pair_map_find(&table->arc_numbers, caller, function) != PAIR_MAP_ABSENT;
}

// gprof scans only as much of a caller as one histogram covers, and wants the target in a histogram too.
// It finds no call to an address above 4 GiB, where 64-bit Windows programs lie.
static bool gprof_would_find(const struct gprof_table *table, const struct gprof_symbol *caller,
                             uint64_t site, uint64_t target)
{
    bool is_last = caller == &table->symbols.items[table->symbol_count - 1];
    const struct gprof_histogram *scanned =
        histogram_over(table, caller->address, is_last ? caller->last_address : caller[1].address - 1);
    // It steps from instruction to instruction, from wherever that histogram starts.
    if (scanned && module_info(table->module)->cpu == MODULE_CPU_AARCH64 &&
        MAX(scanned->low, caller->address) % 4)
        return false;
    return scanned && scanned->low <= site && site < scanned->high && target <= UINT32_MAX &&
           histogram_over(table, target, target);
}

static void add_call(struct gprof_table *table, uint64_t site, uint64_t target)
{
    uint32_t caller = gprof_symbol_at(table, site), callee = gprof_symbol_at(table, target);
    if (caller == GPROF_NONE || callee == GPROF_NONE || table->symbols.items[callee].address != target)
        return;
    if (is_known_call(table, caller, target))
        return;
    if (table->options->strict ? gprof_would_find(table, &table->symbols.items[caller], site, target)
                               : gprof_arc_is_chosen(table, caller, callee))
        gprof_add_calls(table, caller, caller, callee, 0);
}

static uint32_t little_endian_word(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

// The offset is taken as unsigned, so only a 32-bit address wraps around to reach backward.
static void scan_x86(struct gprof_table *table, const struct module_info *info, const uint8_t *text,
                     size_t size)
{
    for (size_t at = 0; at + X86_CALL_SIZE <= size; at++)
        if (text[at] == X86_CALL)
            add_call(table, info->text_start + at,
                     info->text_start + at + X86_CALL_SIZE + little_endian_word(text + at + 1));
}

static void scan_aarch64(struct gprof_table *table, const struct module_info *info, const uint8_t *text,
                         size_t size)
{
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t instruction = little_endian_word(text + at);
        int32_t offset = (int32_t)(instruction << 6) >> 4; // 26 signed bits that count words.
        if ((instruction & AARCH64_BRANCH_MASK) == AARCH64_BRANCH)
            add_call(table, info->text_start + at, info->text_start + at + offset);
    }
}

static void scan_as_gprof(struct gprof_table *table, const struct module_info *info)
{
    size_t size = 0;
    const uint8_t *text = module_code_at(table->module, info->text_start, &size);
    if (text)
        (info->cpu == MODULE_CPU_AARCH64 ? scan_aarch64 : scan_x86)(table, info, text, size);
}

static void decode_calls(struct gprof_table *table, const struct module_info *info)
{
    size_t symbol_count;
    const struct symbol *symbols = module_symbols(table->module, &symbol_count);
    for (size_t i = 0; i < symbol_count; i++) {
        if (symbols[i].start < info->text_start || symbols[i].start >= info->text_end)
            continue;
        size_t count;
        AUTO_FREE struct code_branch *branches = code_branches(table->module, &symbols[i], &count);
        for (size_t j = 0; j < count; j++) // On AArch64 gprof includes tail calls.
            if (branches[j].target.kind == CODE_TARGET_LOCAL &&
                (branches[j].is_call || info->cpu == MODULE_CPU_AARCH64))
                add_call(table, branches[j].address, branches[j].target.address);
    }
}

void gprof_add_static_calls(struct gprof_table *table)
{
    const struct module_info *info = module_info(table->module);
    bool strict = table->options->strict;
    if (info->cpu == MODULE_CPU_OTHER || (strict && info->cpu == MODULE_CPU_ARM))
        text_warn("%s: -c cannot find calls in this processor's code, and is ignored", info->path);
    else if (strict)
        scan_as_gprof(table, info);
    else
        decode_calls(table, info);
}
