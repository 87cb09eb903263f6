// csv_writer.h: CSV as a choice of fields from the rows of a JSON report, so that the two cannot disagree.
// It is RFC 4180 in UTF-8, with LF line ends.
#pragma once
#include "analyzer/report/json_writer.h"
#include "analyzer/util/pool.h"

struct csv_field {
    const char *heading;
    const char *pointer; // Where its value is in a row, as in RFC 6901: "/total/ratio".
};

// A zeroed one has no columns.
struct csv_layout {
    ARRAY(struct csv_field) fields;
    struct string_pool strings;
};

// Takes over both.
void csv_layout_add(struct csv_layout *layout, char *heading, char *pointer);
// Adds a column for each of the keys, which have commas between. They are fields of the object at `pointer`,
// which is "" for the row itself, and their headings start with `prefix`.
void csv_layout_add_keys(struct csv_layout *layout, const char *prefix, const char *pointer,
                         const char *keys);
void csv_layout_free(struct csv_layout *layout);

// One cell, cleaned to one line. If a spreadsheet would evaluate it, it gets an apostrophe in front.
void csv_put_text(const char *text, FILE *out);
void csv_put_headings(const struct csv_layout *layout, FILE *out);
// Takes over the row. A missing field is an empty cell, and a list of texts has "; " between them.
void csv_put_row(const struct csv_layout *layout, json *row, FILE *out);
