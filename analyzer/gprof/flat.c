// The flat profile.
#include "analyzer/gprof/columns.h"
#include "analyzer/gprof/print.h"
#include "analyzer/gprof/symspec.h"

struct prefix {
    char letter;
    double factor;
};

static struct prefix per_call_prefix(const struct gprof_table *table)
{
    static const struct prefix prefixes[] = {{'T', 1e-12}, {'G', 1e-9}, {'M', 1e-6}, {'K', 1e-3},
                                             {' ', 1},     {'m', 1e3},  {'u', 1e6},  {'n', 1e9},
                                             {'p', 1e12},  {'f', 1e15}, {'a', 1e18}};
    if (table->options->traditional)
        return (struct prefix){'m', 1e3};
    double longest = 0;
    GPROF_EACH_SYMBOL (symbol, table)
        if (symbol->calls)
            longest = MAX(longest, (symbol->ticks + symbol->child_ticks) / symbol->calls);
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        double scaled = longest / table->rate * prefixes[i].factor;
        if (scaled >= 1 && scaled < 1000)
            return prefixes[i];
    }
    return prefixes[0];
}

static void print_heading(FILE *out, struct gprof_table *table, struct prefix prefix)
{
    const char *unit = gprof_printable(table, table->unit);
    if (!table->options->traditional) {
        fprintf(out, "Flat profile:\n\nEach sample counts as %g %s.\n", 1 / table->rate, unit);
        if (table->flat_ticks <= 0)
            fputs(" no time accumulated\n\n", out);
    } else {
        if (!table->options->brief) {
            fputs("\n\n\nflat profile:\n", out);
            gprof_explain_flat(out, table);
        }
        gprof_print_granularity(out, table, table->flat_ticks, unit, "no time accumulated");
    }
    char per_call[] = {prefix.letter, table->abbreviation, '/', 'c', 'a', 'l', 'l', '\0'};
    const char *column = gprof_printable(table, per_call);
    fputs("  %   cumulative   self              self     total           \n", out);
    fprintf(out, " time %9.9s  %8.8s    calls %8.8s %8.8s  name    \n", unit, unit, column, column);
}

static void put_time(struct columns *line, int width, double time)
{
    columns_spaces(line, 1);
    columns_fixed(line, width, 2, time);
}

static void print_row(FILE *out, struct gprof_table *table, struct gprof_symbol *symbol, double cumulative,
                      double factor)
{
    bool traditional = table->options->traditional;
    double percent = 100 * symbol->ticks / (table->flat_ticks > 0 ? table->flat_ticks : 1);
    struct columns line;
    line.size = 0;
    columns_fixed(&line, traditional ? 5 : 6, traditional ? 1 : 2, percent);
    put_time(&line, traditional ? 10 : 9, cumulative / table->rate);
    put_time(&line, 8, symbol->ticks / table->rate);
    if (symbol->calls) {
        columns_spaces(&line, 1);
        columns_count(&line, 8, symbol->calls);
        put_time(&line, 8, factor * symbol->ticks / table->rate / symbol->calls);
        put_time(&line, 8, factor * (symbol->ticks + symbol->child_ticks) / table->rate / symbol->calls);
    }
    columns_spaces(&line, symbol->calls ? 2 : 29);
    columns_print(&line, out);
    fputs_unlocked(traditional ? gprof_full_name(table, symbol) : gprof_label(table, symbol), out);
    putc_unlocked('\n', out);
}

static int compare_rows(const void *left, const void *right)
{
    const struct gprof_symbol *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->ticks, a->ticks) ?: COMPARE(b->calls, a->calls) ?: strcmp(a->name, b->name) ?: COMPARE(a, b);
}

void gprof_print_flat(struct gprof_printer *printer, struct gprof_table *table)
{
    AUTO_FREE struct gprof_symbol **rows = xcalloc(table->symbol_count + 1, sizeof *rows);
    size_t count = 0;
    GPROF_EACH_SYMBOL (symbol, table)
        if (gprof_is_chosen(table, symbol, SCOPE_FLAT) &&
            (symbol->ticks != 0 || symbol->calls || table->options->show_unused))
            rows[count++] = symbol;
    qsort(rows, count, sizeof *rows, compare_rows);

    struct prefix prefix = per_call_prefix(table);
    gprof_start_report(printer);
    print_heading(printer->out, table, prefix);
    double cumulative = 0;
    for (size_t i = 0; i < count; i++) {
        cumulative += rows[i]->ticks;
        print_row(printer->out, table, rows[i], cumulative, prefix.factor);
    }
    if (!table->options->brief && !table->options->traditional)
        gprof_explain_flat(printer->out, table);
}
