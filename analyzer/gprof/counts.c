// -C: how often each function and block ran.
#include "analyzer/gprof/print.h"
#include "analyzer/gprof/symspec.h"

#include <inttypes.h>

struct row {
    const struct gprof_symbol *symbol;
    const char *path; // NULL if unknown.
};

// Rows without a file go by address among the others. That is no total order, so where there are such rows
// gprof's result depends on the C library's qsort, as this one's does.
static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order =
        a->path && b->path ? strcmp(a->path, b->path) ?: COMPARE(a->symbol->line, b->symbol->line) : 0;
    return order ?: COMPARE(a->symbol->address, b->symbol->address);
}

static void print_count(FILE *out, struct gprof_table *table, const struct row *row, uint64_t address,
                        uint64_t count)
{
    if (count || table->options->show_unused)
        fprintf(out, "%s:%" PRIu32 ": (%s:0x%" PRIx64 ") %" PRIu64 " executions\n",
                row->path ? gprof_printable(table, row->path) : "<unknown>", row->symbol->line,
                gprof_printable(table, row->symbol->name), address, count);
}

void gprof_print_counts(struct gprof_printer *printer, struct gprof_table *table)
{
    AUTO_FREE struct row *rows = xcalloc(table->symbol_count + 1, sizeof *rows);
    size_t count = 0;
    GPROF_EACH_SYMBOL (symbol, table)
        if (gprof_is_chosen(table, symbol, SCOPE_COUNTS))
            rows[count++] = (struct row){
                symbol, symbol->source == GPROF_NONE ? NULL : table->sources.items[symbol->source].path};
    qsort(rows, count, sizeof *rows, compare_rows);

    gprof_start_report(printer);
    SLICE_EACH (row, rows, count) {
        print_count(printer->out, table, row, row->symbol->address, row->symbol->calls);
        ARRAY_EACH (block, row->symbol->blocks)
            print_count(printer->out, table, row, block->address, block->count);
    }
}
