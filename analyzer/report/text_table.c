// A table as aligned text.
#include "analyzer/report/shorten.h"
#include "analyzer/report/text.h"

#include <limits.h>

enum { SHORT_BAR = 3, ENOUGH_FOR_NAME = 20, DETAIL_GAP = 2 };

struct printer {
    const struct table *table;
    FILE *out;
    struct terminal terminal;
    int room;
    int *widths;   // Of each column; negative if it is left out.
    int blanks;    // Spaces that are written only if something follows them on the line.
    int last_room; // What the headings leave for the last column.
};

static bool is_last(const struct table *table, size_t column)
{
    return column + 1 == table->columns.count;
}

static int width_before_last(const struct printer *printer)
{
    const struct table *table = printer->table;
    int width = table->columns.items[table->columns.count - 1].gap;
    for (size_t i = 0; !is_last(table, i); i++)
        if (printer->widths[i] >= 0)
            width += table->columns.items[i].gap +
                     MAX(printer->widths[i],
                         table->explains_itself ? 0 : words_width(table->columns.items[i].heading));
    return width;
}

static int widest_cell(const struct table *table, size_t column)
{
    int width = 0, most = table->columns.items[column].most_width;
    ARRAY_EACH (row, table->rows)
        if (column + 1 < row->cell_count || row->cell_count == table->columns.count)
            width = MAX(width, words_width(table_cell(table, row, column)->text));
    return most && !table->is_whole ? MIN(width, most) : width;
}

static void choose_widths(struct printer *printer)
{
    const struct table *table = printer->table;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        bool is_absent = column->is_hidden || column->is_for_pages ||
                         (column->kind == CELL_BAR && !printer->terminal.width);
        printer->widths[i] = is_absent ? -1 : MAX(column->width, widest_cell(table, i));
    }
    int name_width = widest_cell(table, table->columns.count - 1);
    if (table->columns.items[0].kind == CELL_BAR && printer->terminal.width &&
        width_before_last(printer) + MAX(name_width, ENOUGH_FOR_NAME) > printer->room)
        printer->widths[0] = SHORT_BAR;
    for (int order = 1; order <= 2 && printer->terminal.width && !table->is_whole; order++)
        for (size_t i = 0; i < table->columns.count; i++)
            if (table->columns.items[i].drop_order == order &&
                width_before_last(printer) + MIN(name_width, ENOUGH_FOR_NAME) > printer->room)
                printer->widths[i] = -1;
    printer->last_room = table->is_whole ? INT_MAX : printer->room - width_before_last(printer);
}

// Returns the width of what it wrote.
static int put_text(struct printer *printer, const char *text, int room, bool keeps_end,
                    enum terminal_style style)
{
    if (!*text)
        return 0;
    fprintf(printer->out, "%*s%s", printer->blanks, "",
            style ? terminal_style(printer->terminal, style) : "");
    int width = (keeps_end ? words_put_name : words_put_cut)(printer->out, text, room);
    fputs(style ? terminal_style(printer->terminal, STYLE_PLAIN) : "", printer->out);
    printer->blanks = 0;
    return width;
}

// A name is shortened with regard to the others in its column.
static int put_cell_text(struct printer *printer, size_t column, const struct cell *cell, int room)
{
    if (cell->kind <= CELL_TEXT || words_width(cell->text) <= room)
        return put_text(printer, cell->text, room, false, cell->style);
    ARRAY(const char *) names = {0};
    ARRAY_EACH (row, printer->table->rows)
        if (column < row->cell_count)
            ARRAY_PUSH(names, table_cell(printer->table, row, column)->text);
    AUTO_FREE char *name = shorten_among(cell->text, names.items, names.count, room);
    free(names.items);
    return put_text(printer, name, INT_MAX, false, cell->style);
}

static void end_line(struct printer *printer)
{
    fputc('\n', printer->out);
    printer->blanks = 0;
}

static void put_last_cell(struct printer *printer, size_t column, const struct cell *cell)
{
    enum { INDENT = 12 }; // Of a name so long that it gets a line to itself.
    enum { LEAST_IN_ROW = 12 };
    int room = cell->kind <= CELL_WORD ? INT_MAX : printer->last_room, width = words_width(cell->text);
    int detail_width = cell->detail && *cell->detail ? DETAIL_GAP + words_width(cell->detail) : 0;
    if (cell->kind == CELL_NUMBER && is_last(printer->table, column))
        printer->blanks += MAX(printer->widths[column] - width, 0);
    if (!cell->needs_detail && width > room - detail_width)
        detail_width = 0;
    // On a terminal, a row to a line matters more than the start of a name.
    if (cell->kind == CELL_FUNCTION && width + detail_width > room &&
        (!printer->terminal.width || room - detail_width < LEAST_IN_ROW)) {
        room = MIN(width + detail_width, printer->room - INDENT);
        fprintf(printer->out, "%*s\n", printer->blanks, "");
        printer->blanks = printer->room - room;
    }
    room -= put_cell_text(printer, column, cell, room - detail_width);
    printer->blanks += DETAIL_GAP;
    if (detail_width)
        put_text(printer, cell->detail, cell->kind == CELL_FUNCTION ? room - DETAIL_GAP : INT_MAX, true,
                 STYLE_PLAIN);
}

static void put_cell(struct printer *printer, size_t column, const struct cell *cell)
{
    int width = printer->widths[column], padding = MAX(width - words_width(cell->text), 0);
    if (cell->kind == CELL_BAR) {
        terminal_put_bar(printer->terminal, cell->number, width, printer->out);
        return;
    }
    printer->blanks += cell->kind == CELL_NUMBER ? padding : 0;
    int written = put_cell_text(printer, column, cell, cell->kind <= CELL_WORD ? INT_MAX : width);
    printer->blanks += cell->kind == CELL_NUMBER ? 0 : MAX(width - written, 0);
}

static void put_cells(struct printer *printer, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool spans = i + 1 == count && !is_last(printer->table, i);
        if (printer->widths[i] < 0 && !spans)
            continue;
        printer->blanks += printer->table->columns.items[i].gap;
        if (i + 1 < count)
            put_cell(printer, i, &cells[i]);
        else
            put_last_cell(printer, i, &cells[i]);
    }
    end_line(printer);
}

// Each group's name, in the middle of a rule over its columns.
static void put_groups(struct printer *printer)
{
    const struct column *columns = printer->table->columns.items;
    size_t i = 0;
    while (i < printer->table->columns.count && columns[i].group) {
        const struct column *first = &columns[i];
        int rule = -first->gap - words_width(first->group) - 2;
        for (;
             i < printer->table->columns.count && columns[i].group && !strcmp(columns[i].group, first->group);
             i++)
            rule += columns[i].gap + printer->widths[i];
        AUTO_FREE char *dashes = memset(xcalloc(MAX(rule, 0) + 1, 1), '-', MAX(rule, 0));
        fprintf(printer->out, "%*s%.*s %s%s%s", first->gap, "", MAX(rule, 0) / 2, dashes, first->group,
                rule > 0 ? " " : "", dashes + MAX(rule, 0) / 2);
    }
    if (i)
        end_line(printer);
}

static void put_headings(struct printer *printer)
{
    const struct table *table = printer->table;
    AUTO_FREE struct cell *cells = xcalloc(table->columns.count, sizeof *cells);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        cells[i] = (struct cell){(char *)column->heading, .kind = MIN(column->kind, CELL_WORD)};
    }
    put_groups(printer);
    put_cells(printer, cells, table->columns.count);
}

void text_put_table(const struct table *table, FILE *out)
{
    AUTO_FREE int *widths = xcalloc(table->columns.count, sizeof *widths);
    struct printer printer = {table, out, terminal_of(out), words_room(out), .widths = widths};
    choose_widths(&printer);
    if (table->title && table->follows_on)
        words_put_wrapped(out, "", table->title);
    else if (table->title)
        words_put_title(out, table->title);
    if (!table->explains_itself)
        put_headings(&printer);
    ARRAY_EACH (row, table->rows) {
        if (row->caption)
            words_put_wrapped(out, " ", row->caption);
        put_cells(&printer, table_cell(table, row, 0), row->cell_count);
    }
    if (table->omission)
        words_put_wrapped(out, "  ", table->omission);
    text_put_list("  ", &table->legend, out);
}
