// variants.c: symbols that pass a call on to another symbol of their function, and code that several
// functions share.
#include "analyzer/symbols/code.h"
#include "analyzer/symbols/debug.h"
#include "analyzer/symbols/rust.h"
#include "analyzer/util/text.h"

#include <ctype.h>

static size_t index_of(const struct module *module, const struct symbol *symbol)
{
    return symbol - module->table.symbols.items;
}

static const struct symbol *thunk_target(struct module *module, const struct symbol *symbol)
{
    if (!starts_with(symbol->name, "_ZT") || symbol->is_plt || name_layer(symbol->name) < LAYER_RESULT_THUNK)
        return NULL;
    AUTO_FREE char *name = name_origin(symbol->name);
    const struct symbol *target = symbol_table_find(module, name, symbol->file);
    return target ? target : symbol_table_find(module, name, NULL);
}

// Where the address of a function matters, gcc keeps it when folding, as a stand-in that jumps to the other
// function. The stand-in has a source line but, unlike a wrapper that someone wrote, no debug entry.
static const struct symbol *stand_in_target(struct module *module, const struct symbol *symbol)
{
    enum { LARGEST_STAND_IN = 48 };
    if (symbol->size > LARGEST_STAND_IN || symbol->is_plt || !module->info.has_debug_info ||
        module->info.is_system || module->info.is_recorded)
        return NULL;
    size_t count;
    AUTO_FREE struct code_branch *branches = code_branches(module, symbol, &count);
    bool has_hook = count == 2 && name_is_mcount(branches[0].target.name);
    if (count != 1u + has_hook || branches[has_hook].is_call ||
        branches[has_hook].target.kind != CODE_TARGET_LOCAL)
        return NULL;
    return module_symbol_at(module, branches[has_hook].target.address);
}

// Debug information is left unread here: it is consulted only for the functions that a profile has.
static struct variant *variant_of(struct module *module, const struct symbol *symbol)
{
    size_t count;
    const struct symbol *symbols = module_symbols(module, &count);
    if (module->variants)
        return &module->variants[index_of(module, symbol)];
    module->variants = xcalloc(count, sizeof *module->variants);
    for (size_t i = 0; i < count; i++) {
        struct variant *variant = &module->variants[i];
        variant->target = thunk_target(module, &symbols[i]);
        variant->is_thunk = variant->target;
        variant->target = variant->target ? variant->target : stand_in_target(module, &symbols[i]);
        if (!variant->target || variant->target == &symbols[i]) {
            variant->target = NULL;
            continue;
        }
        struct variant *target = &module->variants[index_of(module, variant->target)];
        variant->next_source = target->first_source;
        target->first_source = &symbols[i];
    }
    return &module->variants[index_of(module, symbol)];
}

const struct symbol *variant_target(struct module *module, const struct symbol *symbol)
{
    const struct variant *variant = variant_of(module, symbol);
    if (!variant->target || variant->is_thunk)
        return variant->target;
    return debug_lacks_entry(module, symbol->start, variant->target->start) ? variant->target : NULL;
}

// With -Os gcc leaves the work of variants 1 and 2 to a local variant 4.
const struct symbol *variant_served(struct module *module, const struct symbol *symbol)
{
    if (symbol->is_global || module_symbol_layer(module, symbol) != LAYER_BODY)
        return NULL;
    AUTO_FREE char *name = name_origin(symbol->name);
    for (char *digit = name + 1; *name && (digit = strchr(digit, '4')); *digit++ = '4') {
        for (*digit = '1'; strchr("CD", digit[-1]) && *digit <= '2'; ++*digit) {
            const struct symbol *served = symbol_table_find(module, name, symbol->file);
            served = served ? served : symbol_table_find(module, name, NULL);
            if (served && name_layer(served->name) > LAYER_BODY)
                return served;
        }
    }
    return NULL;
}

enum name_layer module_symbol_layer(struct module *module, const struct symbol *symbol)
{
    struct variant *variant = variant_of(module, symbol);
    if (!variant->has_layer && !symbol->is_plt) {
        variant->has_layer = true;
        variant->layer = name_layer(symbol->name);
        if (!variant->is_thunk && variant_target(module, symbol))
            variant->layer = LAYER_THUNK;
        else if (variant->layer == LAYER_NONE && variant->first_source)
            variant->layer = LAYER_BODY;
    }
    return variant->layer;
}

// A recursive call needs a condition. So does a sanitizer's check, but that is not in inlined code.
bool module_passes_call_on(struct module *module, uint64_t return_address, const struct symbol *callee)
{
    const struct symbol *caller = module_symbol_at(module, return_address - 1);
    if (!caller || module_symbol_layer(module, caller) <= module_symbol_layer(module, callee))
        return false;
    struct debug_frame frames[MODULE_MAX_FRAMES];
    return !code_jumps_before(module, caller, return_address) ||
           (!module->info.is_system && debug_frames(module, return_address - 1, frames) == 1);
}

// Libraries for Fortran export a function as "solve", "solve_" and "SOLVE".
static bool differ_in_spelling_only(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_");
        b += strspn(b, "_");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b) || !*a)
            return *a == *b;
    }
}

struct folding {
    struct module *module;
    const struct source_function *function;
    void (*visit)(void *context, const char *name, bool is_system);
    void *context;
};

static void visit_alias(const struct folding *folding, const char *alias)
{
    const struct source_function *function = folding->function;
    enum name_language language = folding->module->language;
    AUTO_FREE char *origin = name_origin(alias), *name = name_short(origin, language);
    AUTO_FREE char *signature = name_signature(origin), *own_signature = name_signature(function->symbol);
    bool is_namesake = differ_in_spelling_only(name, function->name);
    if (is_namesake && (!signature || !own_signature || strcmp(signature, own_signature) == 0))
        return;
    // The C library has several names for many a function.
    bool is_system =
        (function->is_system && !signature) || name_is_reserved(name) || rust_is_standard(origin);
    if (!is_system || !function->is_system)
        folding->visit(folding->context, is_namesake ? signature : name, is_system);
}

static void visit_aliases(const struct folding *folding, const struct symbol *symbol, bool only_if_several)
{
    const struct symbol_table *table = &folding->module->table;
    size_t index = index_of(folding->module, symbol);
    uint32_t first = table->first_alias[index], end = table->first_alias[index + 1];
    for (uint32_t i = first; i < end && (!only_if_several || end - first > 1); i++)
        visit_alias(folding, table->aliases.items[i]);
}

void module_each_folded(struct module *module, const struct symbol *symbol,
                        void (*visit)(void *context, const char *name, bool is_system), void *context)
{
    if (module->info.is_system || symbol->is_plt)
        return;
    struct folding folding = {module, module_function_at(module, symbol->start), visit, context};
    const struct symbol *target = variant_target(module, symbol);
    target = target ? target : symbol;
    visit_aliases(&folding, target, true);
    // gold drops the symbol of a static function that it folds, but not its debug entry.
    uint64_t cursor = 0;
    for (const struct source_function *other;
         (other = function_at_same_address(module, target->start, &cursor));)
        if (other != folding.function)
            visit_alias(&folding, other->symbol);
    for (const struct symbol *source = variant_of(module, target)->first_source; source;
         source = variant_of(module, source)->next_source)
        if (!variant_of(module, source)->is_thunk && variant_target(module, source))
            visit_aliases(&folding, source, false);
}
