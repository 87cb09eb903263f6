#include "analyzer/gprof/table.h"

#include "analyzer/util/search.h"

struct gprof_table *gprof_table_create(const struct gprof_options *options, struct module *module)
{
    struct gprof_table *table = xcalloc(1, sizeof *table);
    table->options = options;
    table->module = module;
    return table;
}

void gprof_table_free(struct gprof_table *table)
{
    if (!table)
        return;
    ARRAY_EACH (symbol, table->symbols)
        free(symbol->blocks.items);
    ARRAY_EACH (string, table->strings)
        free(*string);
    ARRAY_EACH (histogram, table->histograms)
        free(histogram->bins);
    ARRAY_EACH (rule, table->arc_rules) {
        free(rule->callers);
        free(rule->callees);
    }
    void *arrays[] = {table->symbols.items,   table->sources.items,  table->strings.items,
                      table->arc_rules.items, table->arcs.items,     table->histograms.items,
                      table->outgoing.first,  table->outgoing.arcs,  table->incoming.first,
                      table->incoming.arcs,   table->addresses.items};
    for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
        free(arrays[i]);
    pair_map_free(&table->source_numbers);
    pair_map_free(&table->arc_numbers);
    pair_map_free(&table->histogram_numbers);
    pair_map_free(&table->block_numbers);
    gprof_map_free(&table->map);
    components_free(&table->components);
    free(table);
}

const char *gprof_table_keep(struct gprof_table *table, char *text)
{
    ARRAY_PUSH(table->strings, text);
    return text;
}

struct gprof_symbol gprof_symbol_new(const char *name, uint64_t address)
{
    return (struct gprof_symbol){.name = name, .address = address, .source = GPROF_NONE, .cycle = GPROF_NONE};
}

void gprof_symbol_place(struct gprof_table *table, struct gprof_symbol *symbol, const char *path,
                        uint32_t line)
{
    if (!path)
        return;
    symbol->source = pair_map_intern(&table->source_numbers, (uintptr_t)path, 0, table->sources.count);
    symbol->line = line;
    if (symbol->source == table->sources.count)
        ARRAY_PUSH(table->sources, (struct gprof_source){path, lbasename(path), false});
}

uint32_t gprof_symbol_at(const struct gprof_table *table, uint64_t address)
{
    size_t low = COUNT_UP_TO(table->addresses, address);
    return low > 0 && address <= table->symbols.items[low - 1].last_address ? low - 1 : GPROF_NONE;
}

uint32_t gprof_callee_at(const struct gprof_table *table, uint64_t address)
{
    uint32_t symbol = gprof_symbol_at(table, address);
    while (symbol != GPROF_NONE && !table->symbols.items[symbol].is_function)
        symbol = symbol > 0 ? symbol - 1 : GPROF_NONE;
    return symbol;
}

uint32_t gprof_add_calls(struct gprof_table *table, uint32_t caller, uint32_t site, uint32_t callee,
                         uint64_t count)
{
    uint32_t arc = pair_map_intern(&table->arc_numbers, site, callee, table->arcs.count);
    if (arc == table->arcs.count)
        ARRAY_PUSH(table->arcs, (struct gprof_arc){.caller = caller, .site = site, .callee = callee});
    table->arcs.items[arc].count += count;
    if (caller == callee)
        table->symbols.items[callee].self_calls += count;
    else
        table->symbols.items[callee].calls += count;
    return arc;
}

const char *gprof_unprefixed(const struct gprof_table *table, const char *name)
{
    char prefix = table->module ? module_info(table->module)->symbol_prefix : 0;
    return name + (prefix && name[0] == prefix);
}
