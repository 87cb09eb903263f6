// table.h: a table for people, with its cells already in words. The text reports and the pages print it.
#pragma once
#include "analyzer/report/words.h"
#include "analyzer/util/pool.h"

enum cell_kind {
    CELL_NUMBER,   // Set to the right. The others are set to the left.
    CELL_WORD,     // Never shortened.
    CELL_TEXT,     // Shortened at its end.
    CELL_NAME,     // Shortened at its start, because a qualified name says most at its end.
    CELL_FUNCTION, // A name that may take a line to itself, and has its place as its detail.
    CELL_BAR,      // Its number is a percentage. Only a terminal shows it.
};

struct column {
    const char *heading;
    enum cell_kind kind;
    int gap;           // In text: the spaces before it,
    int width;         // its least width, by default the heading's,
    int most_width;    // and where cells are shortened, by default at the end of the line.
    const char *group; // What it has in common with its neighbours, or NULL.
    const char *help;  // What it means, in a sentence, or NULL.
    bool is_hidden, is_for_pages;
    // A narrow terminal loses the columns that follow from others before it loses names: 1 first, then 2.
    int drop_order;
};

struct cell {
    char *text;
    char *detail;  // Follows the text, or NULL. Only in the last column.
    double number; // To sort by, or NAN.
    enum cell_kind kind;
    enum terminal_style style;
    bool needs_detail; // Even if there is little room.
};

struct table_row {
    uint32_t first_cell, cell_count; // The last cell of a short row spans the other columns.
    uint32_t subject; // Its index among the rows of the view, diff, scale or class; or PROFILE_NONE.
    char *caption;    // In text, a line that introduces this row and those after it; or NULL.
};

typedef ARRAY(char *) text_list;

struct table {
    const char *id; // By which a format finds it.
    char *title;    // May be NULL.
    ARRAY(struct column) columns;
    ARRAY(struct table_row) rows;
    ARRAY(struct cell) cells;
    size_t omitted; // Rows that did not fit,
    char *omission; // and a remark that says so, or NULL.
    text_list legend;
    bool is_whole;        // No cell is shortened.
    bool follows_on;      // Its title starts no section.
    bool explains_itself; // Text shows no headings.
    struct string_pool headings;
};

// How many rows a table may have, and whether it is to show all.
struct table_limits {
    size_t rows;
    bool all;
};

PRINTF_LIKE(2, 3) void text_list_add(text_list *list, const char *format, ...);
void text_list_free(text_list *list);

// Copies the heading.
void table_add_column(struct table *table, struct column column);
// The list ends with a zeroed one.
void table_add_columns(struct table *table, const struct column *columns);
void table_add_row(struct table *table, uint32_t subject);
// Each adds the next cell of the last row, in hidden columns too. The result lasts until the next is added.
struct cell *table_add_cell(struct table *table, double number, const char *text);
struct cell *table_add_text(struct table *table, const char *text);
struct cell *table_add_count(struct table *table, bool is_known, uint64_t count);
struct cell *table_add_amount(struct table *table, const struct metric *metric, double amount);
struct cell *table_add_duration(struct table *table, double ns);
// "52% ±2", coloured by its size.
struct cell *table_add_share(struct table *table, const struct view *view, const struct cost *part,
                             bool is_estimate);
struct cell *table_add_function(struct table *table, const struct view *view, const struct view_row *row);
// Remarks that so many rows, such as "smaller function", are not shown. Does nothing for none.
void table_omit(struct table *table, size_t count, const char *noun);
void table_destroy(struct table *table);

static inline const struct cell *table_cell(const struct table *table, const struct table_row *row,
                                            size_t column)
{
    return column < row->cell_count ? &table->cells.items[row->first_cell + column] : NULL;
}
