// print.h: gprof's reports. The flat profile and the graph need a ranked table (graph.h).
#pragma once
#include "analyzer/gprof/table.h"

struct gprof_printer {
    FILE *out;
    bool started; // A form feed separates a report from the one before.
};

void gprof_print_flat(struct gprof_printer *printer, struct gprof_table *table);
void gprof_print_graph(struct gprof_printer *printer, struct gprof_table *table,
                       struct gprof_symbol **ranked);
void gprof_print_index(struct gprof_printer *printer, struct gprof_table *table);
void gprof_print_counts(struct gprof_printer *printer, struct gprof_table *table);
MUST_CHECK bool gprof_print_sources(struct gprof_printer *printer, struct gprof_table *table,
                                    struct error *err);
void gprof_print_function_order(struct gprof_printer *printer, struct gprof_table *table);
void gprof_print_file_order(struct gprof_printer *printer, struct gprof_table *table);

void gprof_explain_flat(FILE *out, const struct gprof_table *table);
void gprof_explain_graph(FILE *out, const struct gprof_table *table);

// What the reports share. Strings belong to the table.
void gprof_start_report(struct gprof_printer *printer);
void gprof_print_granularity(FILE *out, const struct gprof_table *table, double ticks, const char *unit,
                             const char *if_none);
// Names and paths come from outside, so they are made safe for a terminal unless the options are strict.
const char *gprof_printable(struct gprof_table *table, const char *text);
const char *gprof_source_name(struct gprof_table *table, uint32_t source);
const char *gprof_label(struct gprof_table *table, struct gprof_symbol *symbol);
// The label, the cycle and the index number.
const char *gprof_full_name(struct gprof_table *table, struct gprof_symbol *symbol);

static inline unsigned gprof_cycle_number(const struct gprof_table *table, const struct gprof_symbol *symbol)
{
    return symbol->cycle - table->symbol_count + 1;
}
