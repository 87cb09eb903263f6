#include "analyzer/gprof/print.h"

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
    return table->options->strict ? text : gprof_table_keep(table, text_clean(text));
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
    bool as_is = options->mangled || options->traditional;
    char *label = as_is ? xstrdup(symbol->name) : name_demangled(gprof_unprefixed(table, symbol->name));
    if ((options->by_line || options->inline_file_names) && symbol->source != GPROF_NONE) {
        char address[24] = "";
        if (options->by_line)
            snprintf(address, sizeof address, " @ %" PRIx64, symbol->address);
        AUTO_FREE char *name = label;
        label = xasprintf("%s (%s:%" PRIu32 "%s)", name, gprof_source_name(table, symbol->source),
                          symbol->line, address);
    }
    return symbol->label = gprof_printable(table, gprof_table_keep(table, label));
}

void gprof_print_full_name(FILE *out, struct gprof_table *table, struct gprof_symbol *symbol)
{
    fputs(gprof_label(table, symbol), out);
    if (symbol->cycle != GPROF_NONE)
        fprintf(out, " <cycle %u>", gprof_cycle_number(table, symbol));
    if (symbol->rank)
        fprintf(out, symbol->shown ? " [%" PRIu32 "]" : " (%" PRIu32 ")", symbol->rank);
}
