// terminal.h: colour, bars and width, for streams that are terminals. Any other stream gets plain text.
#pragma once
#include <stdbool.h>
#include <stdio.h>

// A zeroed one is a file or a pipe.
struct terminal {
    int width;   // In columns; 0 if the stream is no terminal.
    bool colour; // Never with a non-empty NO_COLOR, or with TERM=dumb.
};

enum terminal_style {
    STYLE_PLAIN, // Ends any other.
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_YELLOW,
    STYLE_GREEN,
    STYLE_CYAN,
};

// COLUMNS overrides the width of a terminal.
struct terminal terminal_of(FILE *out);
// The escape sequence, or "" without colour.
const char *terminal_style(struct terminal terminal, enum terminal_style style);
// Red from 20%, yellow from 5%, else plain.
enum terminal_style terminal_heat(double percent);
// A bar that fills `cells` columns at 100%, padded to that many. Writes nothing unless on a terminal.
// Returns how many columns it wrote.
int terminal_put_bar(struct terminal terminal, double percent, int cells, FILE *out);
