// The index that follows the call graph.
#include "analyzer/gprof/print.h"
#include "analyzer/gprof/symbols.h"

#include <inttypes.h>

enum { COLUMNS = 3, TAG_WIDTH = 5 };

static int compare_names(const void *left, const void *right)
{
    const struct gprof_symbol *a = *(void *const *)left, *b = *(void *const *)right;
    return strcmp(a->name, b->name) ?: COMPARE(a, b);
}

// Returns the width that gprof reckons with, which leaves out the spaces around the tag.
static long print_item(FILE *out, struct gprof_table *table, struct gprof_symbol *symbol, long tag_width)
{
    const struct gprof_options *options = table->options;
    char tag[16], cycle[24];
    int tag_size = snprintf(tag, sizeof tag, symbol->shown ? "[%" PRIu32 "]" : "(%" PRIu32 ")", symbol->rank);
    if (!symbol->name)
        snprintf(cycle, sizeof cycle, "<cycle %u>", gprof_cycle_number(table, symbol));
    if (options->traditional)
        return fprintf(out, "%6.6s %-19.19s", tag,
                       symbol->name ? gprof_printable(table, symbol->name) : cycle);

    long width = fprintf(out, " %*s %s", (int)MAX(tag_width, tag_size), tag,
                         symbol->name ? gprof_label(table, symbol) : cycle);
    if (symbol->is_static && table->lacks_places)
        gprof_find_place(table, symbol);
    if (symbol->is_static && symbol->source != GPROF_NONE && !options->by_line)
        width += fprintf(out, " (%s)", gprof_source_name(table, symbol->source));
    return width - 2;
}

void gprof_print_index(struct gprof_printer *printer, struct gprof_table *table)
{
    AUTO_FREE struct gprof_symbol **items = xcalloc(table->symbols.count + 1, sizeof *items);
    size_t count = 0;
    GPROF_EACH_SYMBOL (symbol, table)
        if (symbol->calls || symbol->ticks != 0 || table->options->show_unused)
            items[count++] = symbol;
    qsort(items, count, sizeof *items, compare_names);
    for (size_t i = table->symbol_count; i < table->symbols.count; i++)
        items[count++] = &table->symbols.items[i];

    fputs("\f\nIndex by function name\n\n", printer->out);
    size_t rows = (count + COLUMNS - 1) / COLUMNS;
    long pitch = (table->options->width - 1) / COLUMNS;
    for (size_t row = 0; row < rows; row++) {
        long used = 0, tag_end = TAG_WIDTH;
        for (size_t i = row; i < count; i += rows, tag_end += pitch)
            used += print_item(printer->out, table, items[i], tag_end - used);
        fputc('\n', printer->out);
    }
}
