// The call graph's entries.
#include "analyzer/gprof/columns.h"
#include "analyzer/gprof/graph.h"
#include "analyzer/gprof/print.h"

#include <inttypes.h>

#define RULE "-----------------------------------------------\n"

struct page {
    FILE *out;
    struct gprof_table *table;
    int child_width;         // Of the column "children".
    struct listed_arc *arcs; // Room to sort in.
    struct columns *line;    // What stands before the next name.
};

enum arc_kind { ARC_RECURSIVE, ARC_IN_CYCLE, ARC_PLAIN };

struct listed_arc {
    const struct gprof_arc *arc;
    enum arc_kind kind;
};

static int compare_weights(const struct listed_arc *a, const struct listed_arc *b)
{
    if (a->kind != b->kind || a->kind == ARC_RECURSIVE)
        return COMPARE(a->kind, b->kind);
    return COMPARE(a->arc->shown_self + a->arc->shown_child, b->arc->shown_self + b->arc->shown_child)
               ?: COMPARE(a->arc->count, b->arc->count);
}

static int compare_callers(const void *left, const void *right)
{
    const struct listed_arc *a = left, *b = right;
    return compare_weights(a, b) ?: COMPARE(a->arc, b->arc);
}

static int compare_callees(const void *left, const void *right)
{
    const struct listed_arc *a = left, *b = right;
    return compare_weights(b, a) ?: COMPARE(a->arc, b->arc);
}

static void print_times(const struct page *page, double self, double child)
{
    columns_spaces(page->line, 1);
    columns_fixed(page->line, 7, 2, self / page->table->rate);
    columns_spaces(page->line, 1);
    columns_fixed(page->line, page->child_width, 2, child / page->table->rate);
}

// "calls/all", "calls+recursive", or with no `sign` only "calls".
static void print_counts(const struct page *page, uint64_t calls, const char *sign, uint64_t other)
{
    columns_spaces(page->line, 1);
    columns_count(page->line, 7, calls);
    if (sign) {
        columns_text(page->line, sign);
        columns_count(page->line, -7, other);
    } else {
        columns_spaces(page->line, 8);
    }
}

static void end_line(const struct page *page, const char *name)
{
    columns_print(page->line, page->out);
    page->line->size = 0;
    fputs_unlocked(name, page->out);
    putc_unlocked('\n', page->out);
}

static void print_name(const struct page *page, struct gprof_symbol *symbol)
{
    end_line(page, gprof_full_name(page->table, symbol));
}

static void print_arc(const struct page *page, const struct listed_arc *listed, uint32_t other_end)
{
    const struct gprof_arc *arc = listed->arc;
    if (listed->kind == ARC_PLAIN) {
        columns_spaces(page->line, 12);
        print_times(page, arc->shown_self, arc->shown_child);
        print_counts(page, arc->count, "/", gprof_whole(page->table, arc->callee)->calls);
    } else {
        columns_spaces(page->line, 21 + page->child_width);
        print_counts(page, arc->count, NULL, 0);
    }
    columns_spaces(page->line, 5);
    print_name(page, &page->table->symbols.items[other_end]);
}

static void print_arcs(const struct page *page, uint32_t symbol, bool callers)
{
    const struct gprof_table *table = page->table;
    const struct gprof_adjacency *list = callers ? &table->incoming : &table->outgoing;
    size_t count = list->first[symbol + 1] - list->first[symbol];
    for (size_t i = 0; i < count; i++) {
        const struct gprof_arc *arc = &table->arcs.items[list->arcs[list->first[symbol] + i]];
        enum arc_kind kind = gprof_is_inner(table, arc) ? ARC_IN_CYCLE : ARC_PLAIN;
        page->arcs[i] = (struct listed_arc){arc, arc->caller == arc->callee ? ARC_RECURSIVE : kind};
    }
    qsort(page->arcs, count, sizeof *page->arcs, callers ? compare_callers : compare_callees);
    for (size_t i = 0; i < count; i++)
        print_arc(page, &page->arcs[i], callers ? page->arcs[i].arc->site : page->arcs[i].arc->callee);
    // gprof leaves the arcs in this order, which breaks ties in a later -r.
    for (size_t i = 0; i < count && table->options->strict; i++)
        list->arcs[list->first[symbol] + i] = page->arcs[i].arc - table->arcs.items;
    if (callers && count == 0)
        fprintf(page->out, "%*s<spontaneous>\n", 42 + page->child_width, "");
}

static void print_calls(const struct page *page, const struct gprof_symbol *symbol)
{
    print_counts(page, symbol->calls, symbol->self_calls ? "+" : NULL, symbol->self_calls);
}

static void print_primary_figures(const struct page *page, const struct gprof_symbol *symbol)
{
    enum { TAG_WIDTH = 6 };
    struct columns *line = page->line;
    columns_text(line, "[");
    columns_count(line, 0, symbol->rank);
    columns_text(line, "]");
    // gprof cuts the bracket off the ten-thousandth entry's number, and digits off later ones.
    if (page->table->options->strict || symbol->rank < 100000) {
        columns_spaces(line, TAG_WIDTH);
        line->size = TAG_WIDTH;
    }
    columns_spaces(line, 1);
    double whole = page->table->graph_ticks > 0 ? page->table->graph_ticks : 1;
    columns_fixed(line, 5, 1, 100 * (symbol->shown_self + symbol->shown_child) / whole);
    print_times(page, symbol->shown_self, symbol->shown_child);
    if (symbol->calls || symbol->self_calls || !symbol->name)
        print_calls(page, symbol);
    else
        columns_spaces(line, 16);
    columns_spaces(line, 1);
}

struct member {
    struct gprof_symbol *symbol;
    size_t position;
};

static int compare_members(const void *left, const void *right)
{
    const struct member *first = left, *second = right;
    const struct gprof_symbol *a = first->symbol, *b = second->symbol;
    return COMPARE(b->shown_self + b->shown_child, a->shown_self + a->shown_child)
               ?: COMPARE(b->calls + b->self_calls, a->calls + a->self_calls)
               ?: COMPARE(first->position, second->position);
}

static void print_cycle(const struct page *page, const struct gprof_symbol *cycle)
{
    struct gprof_table *table = page->table;
    print_primary_figures(page, cycle);
    AUTO_FREE char *name =
        xasprintf("<cycle %u as a whole> [%" PRIu32 "]", gprof_cycle_number(table, cycle), cycle->rank);
    end_line(page, name);

    struct gprof_members members = gprof_members_of(table, table->components.of_node[cycle->head]);
    AUTO_FREE struct member *sorted = xcalloc(members.count, sizeof *sorted);
    for (size_t i = 0; i < members.count; i++)
        sorted[i] = (struct member){&table->symbols.items[members.items[i]], i};
    qsort(sorted, members.count, sizeof *sorted, compare_members);
    for (size_t i = 0; i < members.count; i++) {
        columns_spaces(page->line, 12);
        print_times(page, sorted[i].symbol->shown_self, sorted[i].symbol->shown_child);
        print_calls(page, sorted[i].symbol);
        columns_spaces(page->line, 5);
        print_name(page, sorted[i].symbol);
    }
}

static void print_function(const struct page *page, struct gprof_symbol *symbol)
{
    uint32_t number = symbol - page->table->symbols.items;
    print_arcs(page, number, true);
    print_primary_figures(page, symbol);
    print_name(page, symbol);
    print_arcs(page, number, false);
}

static void print_heading(FILE *out, const struct gprof_table *table)
{
    const struct gprof_options *options = table->options;
    if (!options->traditional) {
        fputs(options->brief ? "\t\t\tCall graph\n\n" : "\t\t     Call graph (explanation follows)\n\n", out);
    } else if (!options->brief) {
        fputs("\n\n\ncall graph profile:\n", out);
        gprof_explain_graph(out, table);
    }
    gprof_print_granularity(out, table, table->graph_ticks, "seconds", "no time propagated");
    if (options->traditional)
        fputs("                                  called/total       parents \n"
              "index  %time    self descendants  called+self    name    \tindex\n"
              "                                  called/total       children\n\n",
              out);
    else
        fputs("index % time    self  children    called     name\n", out);
}

static bool has_entry(const struct gprof_options *options, const struct gprof_symbol *symbol)
{
    bool ran = symbol->calls || symbol->self_calls || symbol->shown_self != 0 || symbol->shown_child != 0;
    return symbol->shown && (ran || options->show_unused) && (symbol->is_function || !options->by_line);
}

void gprof_print_graph(struct gprof_printer *printer, struct gprof_table *table, struct gprof_symbol **ranked)
{
    const struct gprof_options *options = table->options;
    AUTO_FREE struct listed_arc *arcs = xcalloc(table->arcs.count + 1, sizeof *arcs);
    struct columns line = {0};
    struct page page = {printer->out, table, options->traditional ? 11 : 7, arcs, &line};

    gprof_start_report(printer);
    print_heading(page.out, table);
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (!has_entry(options, ranked[i]))
            continue;
        if (ranked[i]->name)
            print_function(&page, ranked[i]);
        else
            print_cycle(&page, ranked[i]);
        fputs_unlocked(options->traditional ? "\n" RULE "\n" : RULE, page.out);
    }
    if (!options->brief && !options->traditional)
        gprof_explain_graph(page.out, table);
}
