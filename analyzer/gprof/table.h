// table.h: a profile in gprof's terms, which all of its reports read. gprof's numbering, rounding and ties
// follow from its own symbol table and the order of a file's records, which hprof's model rightly forgets.
// So classic records fill this table directly, and measured times reach it from the model.
#pragma once
#include "analyzer/gprof/map.h"
#include "analyzer/gprof/options.h"
#include "analyzer/symbols/module.h"
#include "analyzer/util/components.h"
#include "analyzer/util/pair_map.h"

#define GPROF_NONE UINT32_MAX

struct gprof_source {
    const char *path, *base_name;
    bool is_counted; // It was compiled by `hprof instrument`.
};

// A function, a source line or a cycle. Times are in ticks.
struct gprof_symbol {
    uint64_t address, last_address;
    const char *name;      // NULL for a cycle.
    uint32_t source, line; // The source is GPROF_NONE if unknown.
    bool is_function, is_static;
    bool is_file;               // Stands for an object file of -R's map.
    bool is_restored;           // gprof would not have it.
    uint8_t included, excluded; // Sets of gprof_scope.

    uint64_t calls;      // Of a cycle: those from outside.
    uint64_t self_calls; // Direct recursion, which `calls` leaves out. Of a cycle: those between members.
    ARRAY(struct gmon_block) blocks;
    uint64_t executions; // Of its line, if its source `is_counted`.
    double ticks, child_ticks;

    uint32_t cycle; // The symbol of the cycle that it is or belongs to, or GPROF_NONE.
    uint32_t head;  // Of a cycle: its first member.
    bool shown;
    double fraction;                // How much of its time counts in the graph.
    double shown_self, shown_child; // That much of it.
    uint32_t rank;                  // The graph's index number.
    const char *label, *full_name;  // As printed; made on first use.
};

struct gprof_arc {
    uint32_t caller, callee;
    uint32_t site; // What stands for the caller in the callee's entry.
    uint64_t count;
    double shown_self, shown_child;
};

struct gprof_histogram {
    uint64_t low, high;
    uint32_t bin_count;
    double *bins; // In ticks of the table's rate.
};

// The arcs at symbol s are numbered arcs[first[s]] up to arcs[first[s + 1]], newest first.
struct gprof_adjacency {
    uint32_t *first, *arcs;
};

struct gprof_table {
    const struct gprof_options *options;
    struct module *module; // Borrowed. May be NULL if times are measured.

    ARRAY(struct gprof_symbol) symbols; // By address; cycles follow, by number.
    ARRAY(uint64_t) addresses; // The symbols' again, close together for searching. Empty if measured.
    size_t symbol_count;       // Without the cycles.
    ARRAY(struct gprof_source) sources; // In order of first sight.
    struct pair_map source_numbers;
    bool lacks_places; // No symbol's source has been looked up.
    struct gprof_map map;
    ARRAY(char *) strings; // Those that the table owns.

    unsigned has_includes; // The scopes in which some symbol is included.
    ARRAY(struct gprof_arc_rule) arc_rules;

    ARRAY(struct gprof_arc) arcs; // In order of first sight.
    size_t recorded_arc_count;    // The rest are from -c.
    struct pair_map arc_numbers;
    struct gprof_adjacency outgoing, incoming;
    struct components components;

    ARRAY(struct gprof_histogram) histograms;
    struct pair_map histogram_numbers, block_numbers;
    bool has_times, has_blocks, measured;
    double rate;  // Ticks per unit.
    double scale; // Pairs of bytes per bin.
    char unit[16], abbreviation;
    double flat_ticks, graph_ticks; // What the percentages are of.
};

// Which symbols the two ends of a FROM/TO symspec match.
struct gprof_arc_rule {
    bool exclude;
    bool *callers, *callees;
};

#define GPROF_EACH_SYMBOL(symbol, table)                       \
    for (struct gprof_symbol *symbol = (table)->symbols.items; \
         symbol && symbol < (table)->symbols.items + (table)->symbol_count; symbol++)

struct gprof_table *gprof_table_create(const struct gprof_options *options, struct module *module);
void gprof_table_free(struct gprof_table *table);                    // Accepts NULL.
const char *gprof_table_keep(struct gprof_table *table, char *text); // Takes ownership.

struct gprof_symbol gprof_symbol_new(const char *name, uint64_t address);
// `path` may be NULL. Equal paths must be equal pointers.
void gprof_symbol_place(struct gprof_table *table, struct gprof_symbol *symbol, const char *path,
                        uint32_t line);
uint32_t gprof_symbol_at(const struct gprof_table *table, uint64_t address); // Or GPROF_NONE.
uint32_t gprof_callee_at(const struct gprof_table *table, uint64_t address); // Never a mere line or label.
// Adds to the arc and to the callee's calls. Returns the arc's number.
uint32_t gprof_add_calls(struct gprof_table *table, uint32_t caller, uint32_t site, uint32_t callee,
                         uint64_t count);

// The symbol's cycle if it has one, or else itself.
static inline struct gprof_symbol *gprof_whole(const struct gprof_table *table, uint32_t symbol)
{
    uint32_t cycle = table->symbols.items[symbol].cycle;
    return &table->symbols.items[cycle == GPROF_NONE ? symbol : cycle];
}

// Whether the arc stays within one function or one cycle.
static inline bool gprof_is_inner(const struct gprof_table *table, const struct gprof_arc *arc)
{
    return gprof_whole(table, arc->caller) == gprof_whole(table, arc->callee);
}

// The name without what the target puts before every C name.
const char *gprof_unprefixed(const struct gprof_table *table, const char *name);
