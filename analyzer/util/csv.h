// csv.h: writes a table as RFC 4180 CSV in UTF-8, with LF line ends. No cell becomes a spreadsheet formula.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct csv {
    FILE *out;
    bool in_row; // Starts false.
};

// The text is cleaned to one line. If a spreadsheet would evaluate it, it gets an apostrophe in front.
// NULL gives an empty cell.
void csv_text(struct csv *csv, const char *text);
// NaN and infinities give an empty cell.
void csv_number(struct csv *csv, double value);
void csv_count(struct csv *csv, uint64_t value);
void csv_end_row(struct csv *csv);
