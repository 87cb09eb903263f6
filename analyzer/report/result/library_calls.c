// The library calls of a function that hands most of the run to libraries, whose row alone says little.
#include "analyzer/view/library_calls.h"
#include "analyzer/report/result/sections.h"

enum { LEAST_PERCENT = 50, MOST_CALLS = 6 };

static void add_call(struct table *table, const struct view *view, const struct view_row *row,
                     const struct view_library_call *call)
{
    AUTO_FREE char *place = words_place(view, row->function, call->file, call->line);
    table_add_row(table, row - view->rows.items);
    table_add_share(table, view, &call->cost, view_is_estimated(view));
    table_add_amount(table, view->metric, call->cost.amount);
    table_add_text(table, place);
    struct cell *callee = table_add_text(table, profile_label(call->callee));
    callee->style = STYLE_CYAN;
    double inner_percent = 100 * call->busiest_amount / call->cost.amount;
    if (call->busiest != call->callee && inner_percent >= 20)
        callee->detail = xasprintf("(%s of it in %s)", word_percent(inner_percent).text, call->busiest->name);
}

void section_library_calls(struct result *result, const struct view *view, struct table_limits limits)
{
    static const struct column columns[] = {
        {"share", CELL_WORD, .gap = 1, .width = 9},
        {"cost", .gap = 1, .width = 7,
         .help = "In the library, without the user's functions that it called back."},
        {"line", CELL_NAME, .gap = 2, .width = 1, .most_width = 28},
        {"library function", CELL_NAME, .gap = 2},
        {0}};
    const struct view_row *row = NULL;
    ARRAY_EACH (each, view->rows)
        if (!each->function->is_library &&
            view_percent(view, each->own.amount - each->self.amount) > LEAST_PERCENT)
            row = each;
    if (!row || view_groups(&view->options.narrowing))
        return;
    view_library_calls calls = view_library_calls_of(view, row);
    if (!calls.count)
        return;
    AUTO_FREE char *name = words_cut_name(profile_label(row->function), limits.all ? INT32_MAX : LABEL_WIDTH);
    struct table *table = result_add_table(
        result, "library-calls", concat("Library calls of ", name, " (--expand shows their inside)", NULL),
        limits.all);
    table->explains_itself = true;
    table_add_columns(table, columns);
    ARRAY_EACH (call, calls)
        if (limits.all || (table->rows.count < MIN(limits.rows, MOST_CALLS) &&
                           view_share(view, &call->cost) >= view->options.min_percent))
            add_call(table, view, row, call);
    table_omit(table, calls.count - table->rows.count, "cheaper call");
    free(calls.items);
}
