#include "analyzer/profile/tail_calls.h"
#include "analyzer/profile/heap.h"
#include "analyzer/profile/places.h"
#include "analyzer/symbols/code.h"
#include "analyzer/util/text.h"

// An interpreter may jump among thousands of handlers. Such a search would end in doubt anyway.
enum { MAX_SYMBOLS = 64, MAX_JUMPS = 256 };

struct jump {
    uint32_t from, to; // Functions.
    uint64_t address;
};

// The jumps that can follow from one call.
struct search {
    uint32_t module;
    const struct symbol *symbols[MAX_SYMBOLS];
    struct jump jumps[MAX_JUMPS];
    size_t symbol_count, jump_count;
    bool gave_up;
};

static void reach(struct search *search, const struct symbol *symbol)
{
    for (size_t i = 0; i < search->symbol_count; i++)
        if (search->symbols[i] == symbol)
            return;
    if (search->symbol_count == MAX_SYMBOLS)
        search->gave_up = true;
    else
        search->symbols[search->symbol_count++] = symbol;
}

static bool is_named(struct builder *builder, struct place place, const char *name)
{
    if (!place.symbol || !name)
        return false;
    return strcmp(place.symbol->name, name) == 0 ||
           module_symbol_named(builder->images.items[place.module].code, name) == place.symbol;
}

// Each symbol is disassembled once, however many calls lead to it.
struct span tail_calls_of(struct builder *builder, uint32_t module, const struct symbol *symbol)
{
    uint32_t index =
        pair_map_intern(&builder->jumps_by_symbol, module, symbol->start, builder->jump_spans.count);
    if (index == builder->jump_spans.count) {
        size_t count = 0, first = builder->jumps.count;
        AUTO_FREE struct code_branch *branches =
            code_branches(builder->images.items[module].code, symbol, &count);
        for (size_t i = 0; i < count; i++)
            if (!branches[i].is_call)
                ARRAY_PUSH(builder->jumps, branches[i]);
        ARRAY_PUSH(builder->jump_spans, (struct span){first, builder->jumps.count - first});
    }
    return builder->jump_spans.items[index];
}

static void follow_jumps(struct builder *builder, struct search *search, const struct symbol *symbol,
                         struct place callee)
{
    uint32_t from = place_function(builder, place_at(builder, search->module, symbol->start));
    struct span jumps = tail_calls_of(builder, search->module, symbol);
    const struct code_branch *branches = builder->jumps.items;
    for (size_t i = jumps.first; i < jumps.first + jumps.count && !search->gave_up; i++) {
        struct code_target target = branches[i].target;
        struct place place = callee;
        if (target.kind == CODE_TARGET_LOCAL)
            place = place_at(builder, search->module, target.address);
        else if (!is_named(builder, callee, target.name))
            continue;

        uint32_t to = place_function(builder, place);
        if (place.symbol && to != place_function(builder, callee))
            reach(search, place.symbol);
        if (search->jump_count == MAX_JUMPS)
            search->gave_up = true;
        else if (to != from)
            search->jumps[search->jump_count++] = (struct jump){from, to, branches[i].address};
    }
}

static void explore(struct builder *builder, struct search *search, const struct symbol *start,
                    struct place callee)
{
    reach(search, start);
    for (size_t i = 0; i < search->symbol_count && !search->gave_up; i++)
        follow_jumps(builder, search, search->symbols[i], callee);
}

bool tail_calls_lead_to(struct builder *builder, uint32_t module, const struct symbol *from,
                        struct place callee)
{
    struct search search = {.module = module};
    explore(builder, &search, from, callee);
    for (size_t i = 0; i < search.jump_count; i++)
        if (search.jumps[i].to == place_function(builder, callee))
            return true;
    return false;
}

// A jump into the function, if all of them come from one other function.
static const struct jump *only_way_into(const struct search *search, uint32_t function)
{
    const struct jump *found = NULL;
    for (size_t i = 0; i < search->jump_count && !search->gave_up; i++) {
        if (search->jumps[i].to != function)
            continue;
        if (found && found->from != search->jumps[i].from)
            return NULL;
        found = found ? found : &search->jumps[i];
    }
    return found;
}

// The return address of a call, in a module.
struct site {
    uint32_t module;
    uint64_t address;
};

static void note_blind_call(struct builder *builder, struct site site, struct place callee)
{
    uint32_t number =
        pair_map_intern(&builder->blind_sites, site.module, site.address, builder->blind_sites.count);
    ARRAY_PUSH(builder->blind_calls,
               (struct blind_call){number, place_function(builder, callee), callee.module,
                                   callee.symbol ? callee.symbol->start : 0});
}

// Of the functions that the jumps may have passed through, those that are not among the restored `steps`.
static void note_possible_steps(struct builder *builder, struct site site, const struct search *search,
                                const struct place *steps, size_t count)
{
    for (size_t i = 1; i < search->symbol_count; i++) {
        bool is_restored = false;
        for (size_t step = 0; step < count; step++)
            is_restored |= steps[step].symbol == search->symbols[i];
        struct place place = place_at(builder, search->module, search->symbols[i]->start);
        if (!is_restored && !place.is_part)
            note_blind_call(builder, site, place);
    }
}

static struct span restore(struct builder *builder, struct site site, struct place target,
                           struct place callee)
{
    struct search search = {.module = target.module};
    uint32_t first = place_function(builder, target);
    if (!builder->profile->modules.items[target.module].is_system)
        explore(builder, &search, target.symbol, callee);

    struct place steps[MAX_SYMBOLS];
    size_t count = 0;
    uint32_t function = place_function(builder, callee);
    for (const struct jump *jump;
         function != first && count < MAX_SYMBOLS && (jump = only_way_into(&search, function));) {
        steps[count++] = place_at(builder, target.module, jump->address);
        function = jump->from;
    }

    if (function != first) {
        note_blind_call(builder, site, callee);
        note_possible_steps(builder, site, &search, steps, count);
    }

    struct span span = {.first = builder->frames.count};
    if (function != first)
        ARRAY_PUSH(builder->frames, (struct frame){.function = first});
    while (count--)
        for (uint32_t depth = 0; depth < steps[count].frames.count; depth++)
            ARRAY_PUSH(builder->frames, place_frame(builder, steps[count], depth));
    span.count = builder->frames.count - span.first;
    return span;
}

static bool find_export(struct builder *builder, uint32_t module, const char *name, struct place *out)
{
    if (module == PROFILE_NONE)
        return false;
    const struct symbol *symbol = module_symbol_named(builder->images.items[module].code, name);
    if (!symbol || symbol->is_plt)
        return false;
    *out = place_at(builder, module, symbol->start);
    return true;
}

// Most often the name is in the callee's module: libc's strlen, say, for the variant that it chose.
static bool find_import(struct builder *builder, uint32_t importer, const char *name, struct place callee,
                        struct place *out)
{
    if (callee.module != importer && find_export(builder, callee.module, name, out))
        return true;
    for (size_t i = 1; builder->process && i < builder->process->module_count; i++)
        if (builder->modules[i] != importer && find_export(builder, builder->modules[i], name, out))
            return true;
    return false;
}

static struct span find_tail_calls(struct builder *builder, uint32_t module, uint64_t return_address,
                                   struct place callee)
{
    struct span none = {0};
    struct code_target call = code_call_before(builder->images.items[module].code, return_address);
    struct site site = {module, return_address};
    if (call.kind == CODE_TARGET_UNKNOWN && !module_info(builder->images.items[module].code)->is_recorded)
        note_blind_call(builder, site, callee);
    if (call.kind == CODE_TARGET_UNKNOWN || !call.name || is_named(builder, callee, call.name))
        return none;
    if (callee.symbol && callee.symbol->is_plt && callee.module == module &&
        callee.symbol->start == call.address)
        return none;

    struct place target;
    if (call.kind == CODE_TARGET_LOCAL)
        target = place_at(builder, module, call.address);
    else if (!find_import(builder, module, call.name, callee, &target))
        return none;
    if (!target.symbol || target.symbol->is_plt ||
        place_function(builder, target) == place_function(builder, callee))
        return none;
    return restore(builder, site, target, callee);
}

struct span tail_calls_between(struct builder *builder, uint32_t module, uint64_t return_address,
                               struct place callee)
{
    if (module == PROFILE_NONE || callee.module == PROFILE_NONE)
        return (struct span){0};
    // Most sites call one function, directly. Their place remembers that, and keeps the map small.
    uint32_t site = place_number(builder, module, return_address - 1),
             function = place_function(builder, callee);
    if (builder->places.items[site].plain_callee == function + 1)
        return (struct span){0};
    struct pair_map *known = &builder->images.items[module].tail_call_at;
    uint32_t index = pair_map_find(known, return_address, function);
    if (index != PAIR_MAP_ABSENT)
        return builder->tail_calls.items[index];
    struct span hidden = find_tail_calls(builder, module, return_address, callee);
    if (hidden.count == 0 && !builder->places.items[site].plain_callee) {
        builder->places.items[site].plain_callee = function + 1;
    } else {
        pair_map_intern(known, return_address, function, builder->tail_calls.count);
        ARRAY_PUSH(builder->tail_calls, hidden);
    }
    return hidden;
}

// The symbol's one jump to an allocator or, if it has none, its one jump to the module's own code; or NULL.
static const struct code_branch *way_to_allocator(struct builder *builder, struct place from)
{
    struct span jumps = tail_calls_of(builder, from.module, from.symbol);
    const struct code_branch *direct = NULL, *local = NULL;
    size_t direct_count = 0, local_count = 0;
    for (size_t i = jumps.first; i < jumps.first + jumps.count; i++) {
        const struct code_branch *jump = &builder->jumps.items[i];
        if (heap_is_allocator(jump->target.name) && !direct_count++)
            direct = jump;
        if (jump->target.kind == CODE_TARGET_LOCAL && !local_count++)
            local = jump;
    }
    return direct_count == 1 ? direct : !direct_count && local_count == 1 ? local : NULL;
}

static struct span find_way_to_allocator(struct builder *builder, uint32_t module, uint64_t return_address)
{
    struct code_target call = code_call_before(builder->images.items[module].code, return_address);
    struct place at = {.module = PROFILE_NONE}, steps[MAX_SYMBOLS];
    if (call.kind == CODE_TARGET_LOCAL && !heap_is_allocator(call.name))
        at = place_at(builder, module, call.address);
    else if (call.kind == CODE_TARGET_IMPORTED && call.name && !heap_is_allocator(call.name))
        find_import(builder, module, call.name, at, &at);
    size_t count = 0;
    while (at.symbol && !at.symbol->is_plt && count < MAX_SYMBOLS) {
        const struct code_branch *jump = way_to_allocator(builder, at);
        steps[count++] = jump ? place_at(builder, at.module, jump->address) : at;
        if (!jump || heap_is_allocator(jump->target.name))
            break;
        at = place_at(builder, at.module, jump->target.address);
    }
    struct span span = {.first = builder->frames.count};
    for (size_t i = 0; i < count; i++)
        for (uint32_t depth = 0; depth < steps[i].frames.count; depth++)
            ARRAY_PUSH(builder->frames, place_frame(builder, steps[i], depth));
    span.count = builder->frames.count - span.first;
    return span;
}

struct span tail_calls_to_allocator(struct builder *builder, uint32_t module, uint64_t return_address)
{
    if (module == PROFILE_NONE || builder->profile->modules.items[module].is_system)
        return (struct span){0};
    struct pair_map *known = &builder->images.items[module].tail_call_at;
    uint32_t index = pair_map_intern(known, return_address, PROFILE_NONE, builder->tail_calls.count);
    if (index == builder->tail_calls.count) {
        struct span hidden = find_way_to_allocator(builder, module, return_address);
        ARRAY_PUSH(builder->tail_calls, hidden);
    }
    return builder->tail_calls.items[index];
}
