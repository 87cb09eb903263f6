// pages.h: the board as lines of printable text, for a screen or a stream.
#pragma once
#include "analyzer/top/board.h"

struct page_line {
    char *text;
    uint64_t key;   // The function that it leads to, or 0.
    double percent; // Of the time, for its colour.
    bool is_heading;
};

struct page {
    ARRAY(struct page_line) lines;
    size_t fixed;   // So many at the top do not scroll.
    size_t hottest; // The line to show first.
};

struct page page_of_functions(const struct board *board, const char *subject);
// Both cover the run so far.
struct page page_of_calls(const struct board *board, uint64_t key);
struct page page_of_source(const struct board *board, uint64_t key);
void page_print(const struct page *page, size_t most_rows, FILE *out);
void page_free(struct page *page);
