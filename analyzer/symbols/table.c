// table.c: turns overlapping names into one sorted table of symbols, and looks things up in it.
#include "analyzer/symbols/internal.h"

void symbol_table_add(struct module *module, struct candidate candidate)
{
    struct symbol *symbol = &candidate.symbol;
    symbol->name = pool_copy(&module->strings, symbol->name);
    symbol->file = symbol->file ? pool_copy(&module->strings, symbol->file) : NULL;
    if (candidate.is_resolver)
        pair_map_intern(&module->table.resolvers, key_of(symbol->name), 0, 0);
    ARRAY_PUSH(module->table.candidates, candidate);
}

// By address, and at one address the name that a programmer would know first: malloc, not __libc_malloc.
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->symbol.start != b->symbol.start)
        return COMPARE(a->symbol.start, b->symbol.start);
    const char *x = a->symbol.name, *y = b->symbol.name;
    int order = COMPARE(b->is_function, a->is_function);
    order = order ? order : COMPARE(b->symbol.is_global, a->symbol.is_global);
    order = order ? order : COMPARE(strspn(x, "_"), strspn(y, "_"));
    order = order ? order : COMPARE(strlen(x), strlen(y));
    return order ? order : strcmp(x, y);
}

// A label or a second entry point within a function is part of that function.
static bool lies_within(const struct symbol *symbol, const struct symbol *previous)
{
    uint64_t offset = symbol->start - previous->start;
    return offset < previous->size && symbol->size <= previous->size - offset;
}

static void index_names(struct symbol_table *table, const struct candidate *first,
                        const struct candidate *end)
{
    for (const struct candidate *alias = first; alias < end; alias++) {
        pair_map_intern(&table->by_name, key_of(alias->symbol.name), key_of(alias->symbol.file),
                        table->symbols.count - 1);
        if (alias->is_function && (alias == first || alias->symbol.name != alias[-1].symbol.name))
            ARRAY_PUSH(table->aliases, alias->symbol.name);
    }
    table->first_alias[table->symbols.count] = table->aliases.count;
}

// Adds the symbol that the candidates from `first` on, all at one address, agree on. Returns their end.
static const struct candidate *settle_one(struct symbol_table *table, const struct candidate *first,
                                          uint64_t *limit)
{
    const struct candidate *end = first, *last = table->candidates.items + table->candidates.count;
    struct symbol symbol = first->symbol;
    for (; end < last && end->symbol.start == symbol.start; end++)
        symbol.size = MAX(symbol.size, end->symbol.size);
    if (table->symbols.count > 0) {
        struct symbol *previous = &table->symbols.items[table->symbols.count - 1];
        if (lies_within(&symbol, previous))
            return end;
        previous->size = MIN(*limit, symbol.start) - previous->start;
    }
    *limit = symbol.size ? symbol.start + MIN(symbol.size, UINT64_MAX - symbol.start) : first->limit;
    table->is_thumb[table->symbols.count] = first->is_thumb;
    ARRAY_PUSH(table->symbols, symbol);
    index_names(table, first, end);
    return end;
}

void table_settle(struct module *module)
{
    struct symbol_table *table = &module->table;
    if (table->is_settled)
        return;
    table->is_settled = true;
    table->is_thumb = xcalloc(table->candidates.count, sizeof *table->is_thumb);
    table->first_alias = xcalloc(table->candidates.count + 1, sizeof *table->first_alias);
    ARRAY_SORT(table->candidates, compare_candidates);
    uint64_t limit = 0;
    for (size_t i = 0; i < table->candidates.count;)
        i = settle_one(table, &table->candidates.items[i], &limit) - table->candidates.items;
    if (table->symbols.count > 0) {
        struct symbol *last = &table->symbols.items[table->symbols.count - 1];
        last->size = limit - last->start;
    }
    // Only now, so that a global symbol has had the first claim to its name.
    for (size_t i = 0; i < table->symbols.count; i++)
        if (table->symbols.items[i].file)
            pair_map_intern(&table->by_name, key_of(table->symbols.items[i].name), 0, i);
    free(table->candidates.items);
    memset(&table->candidates, 0, sizeof table->candidates);
}

const struct symbol *module_symbols(struct module *module, size_t *count)
{
    table_settle(module);
    *count = module->table.symbols.count;
    return module->table.symbols.items;
}

const struct symbol *module_symbol_at(struct module *module, uint64_t address)
{
    table_settle(module);
    size_t count = COUNT_UP_TO(module->table.symbols, address);
    const struct symbol *symbol = count ? &module->table.symbols.items[count - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

const struct symbol *symbol_table_find(struct module *module, const char *name, const char *file)
{
    table_settle(module);
    uint32_t index =
        pair_map_find(&module->table.by_name, key_of(pool_find(&module->strings, name)), key_of(file));
    return index == PAIR_MAP_ABSENT ? NULL : &module->table.symbols.items[index];
}

const struct symbol *module_symbol_named(struct module *module, const char *name)
{
    return symbol_table_find(module, name, NULL);
}

bool table_imports(const struct module *module, const char *name)
{
    return pair_map_find(&module->table.imports, key_of(pool_find(&module->strings, name)), 0) !=
           PAIR_MAP_ABSENT;
}

const char *table_slot_name(const struct module *module, uint64_t slot)
{
    uint32_t index = pair_map_find(&module->table.slots, slot, 0);
    return index == PAIR_MAP_ABSENT ? NULL : module->table.slot_names.items[index];
}

void table_free(struct symbol_table *table)
{
    free(table->candidates.items);
    free(table->symbols.items);
    free(table->is_thumb);
    free(table->aliases.items);
    free(table->first_alias);
    free(table->slot_names.items);
    pair_map_free(&table->by_name);
    pair_map_free(&table->resolvers);
    pair_map_free(&table->imports);
    pair_map_free(&table->slots);
}
