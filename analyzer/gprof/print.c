#include "analyzer/gprof/print.h"

#include "analyzer/gprof/columns.h"
#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"

#include <inttypes.h>

void gprof_start_report(struct gprof_printer *printer)
{
    if (printer->started)
        fputs("\f\n", printer->out);
    printer->started = true;
}

void gprof_print_granularity(FILE *out, const struct gprof_table *table, double ticks, const char *unit,
                             const char *if_none)
{
    fprintf(out, "\ngranularity: each sample hit covers %ld byte(s)",
            table->measured ? 1 : 2 * (long)table->scale);
    if (ticks > 0)
        fprintf(out, " for %.2f%% of %.2f %s\n\n", 100 / ticks, ticks / table->rate, unit);
    else
        fprintf(out, " %s\n\n", if_none);
}

const char *gprof_printable(struct gprof_table *table, const char *text)
{
    const char *at = text;
    while (*at >= ' ' && *at <= '~')
        at++;
    return !*at || table->options->strict ? text : gprof_table_keep(table, text_clean(text));
}

const char *gprof_source_name(struct gprof_table *table, uint32_t source)
{
    const struct gprof_source *file = &table->sources.items[source];
    return gprof_printable(table, table->options->full_paths ? file->path : file->base_name);
}

const char *gprof_label(struct gprof_table *table, struct gprof_symbol *symbol)
{
    if (symbol->label)
        return symbol->label;
    const struct gprof_options *options = table->options;
    const char *label = symbol->name;
    if (!options->mangled && !options->traditional) {
        label = gprof_unprefixed(table, label);
        if (options->demangling_style || label[strspn(label, ".$")] == '_') // Or it is not mangled.
            label = gprof_table_keep(table, name_demangled(label));
    }
    if ((options->by_line || options->inline_file_names) && symbol->source != GPROF_NONE) {
        char place[40];
        snprintf(place, sizeof place, options->by_line ? ":%" PRIu32 " @ %" PRIx64 ")" : ":%" PRIu32 ")",
                 symbol->line, symbol->address);
        label = gprof_table_keep(table,
                                 concat(label, " (", gprof_source_name(table, symbol->source), place, NULL));
    }
    return symbol->label = gprof_printable(table, label);
}

const char *gprof_full_name(struct gprof_table *table, struct gprof_symbol *symbol)
{
    if (symbol->full_name)
        return symbol->full_name;
    struct columns tail;
    tail.size = 0;
    if (symbol->cycle != GPROF_NONE) {
        columns_text(&tail, " <cycle ");
        columns_count(&tail, 0, gprof_cycle_number(table, symbol));
        columns_text(&tail, ">");
    }
    if (symbol->rank) {
        columns_text(&tail, symbol->shown ? " [" : " (");
        columns_count(&tail, 0, symbol->rank);
        columns_text(&tail, symbol->shown ? "]" : ")");
    }
    tail.text[tail.size] = '\0';
    return symbol->full_name = gprof_table_keep(table, concat(gprof_label(table, symbol), tail.text, NULL));
}
