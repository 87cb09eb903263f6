#include "analyzer/report/result/table.h"

#include <math.h>
#include <stdarg.h>

void text_list_add(text_list *list, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    ARRAY_PUSH(*list, xvasprintf(format, values));
    va_end(values);
}

void text_list_free(text_list *list)
{
    ARRAY_EACH (text, *list)
        free(*text);
    free(list->items);
}

void table_add_column(struct table *table, struct column column)
{
    column.heading = pool_copy(&table->headings, column.heading);
    column.width = column.width ?: words_width(column.heading);
    ARRAY_PUSH(table->columns, column);
}

void table_add_columns(struct table *table, const struct column *columns)
{
    for (; columns->heading; columns++)
        table_add_column(table, *columns);
}

void table_add_row(struct table *table, uint32_t subject)
{
    ARRAY_PUSH(table->rows, (struct table_row){.first_cell = table->cells.count, .subject = subject});
}

struct cell *table_add_cell(struct table *table, double number, const char *text)
{
    const struct column *column =
        &table->columns.items[table->rows.items[table->rows.count - 1].cell_count++];
    ARRAY_PUSH(table->cells, (struct cell){.text = xstrdup(text), .number = number, .kind = column->kind});
    return &table->cells.items[table->cells.count - 1];
}

struct cell *table_add_text(struct table *table, const char *text)
{
    return table_add_cell(table, NAN, text ?: "");
}

struct cell *table_add_count(struct table *table, bool is_known, uint64_t count)
{
    return is_known ? table_add_cell(table, (double)count, word_count(count).text)
                    : table_add_text(table, "");
}

struct cell *table_add_amount(struct table *table, const struct metric *metric, double amount)
{
    return table_add_cell(table, amount, isnan(amount) ? "" : word_amount(metric, amount).text);
}

struct cell *table_add_duration(struct table *table, double ns)
{
    return table_add_cell(table, ns, isnan(ns) ? "" : word_duration(ns).text);
}

struct cell *table_add_share(struct table *table, const struct view *view, const struct cost *part,
                             bool is_estimate)
{
    struct cell *cell =
        table_add_cell(table, view_share(view, part), word_share(view, part, is_estimate).text);
    cell->style = terminal_heat(cell->number);
    return cell;
}

struct cell *table_add_function(struct table *table, const struct view *view, const struct view_row *row)
{
    struct cell *cell = table_add_text(table, profile_label(row->function));
    cell->detail = words_row_place(view, row);
    cell->needs_detail = row->has_namesake;
    cell->style = row->function->is_library ? STYLE_CYAN : STYLE_BOLD;
    return cell;
}

void table_omit(struct table *table, size_t count, const char *noun)
{
    table->omitted = count;
    if (count)
        table->omission = xasprintf("(%s not shown: --all)", word_plural(count, noun).text);
}

void table_destroy(struct table *table)
{
    ARRAY_EACH (cell, table->cells) {
        free(cell->text);
        free(cell->detail);
    }
    ARRAY_EACH (row, table->rows)
        free(row->caption);
    free(table->cells.items);
    free(table->rows.items);
    free(table->columns.items);
    free(table->title);
    free(table->omission);
    text_list_free(&table->legend);
    pool_free(&table->headings);
}
