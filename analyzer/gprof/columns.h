// columns.h: the figures of one line, as printf would write them. printf itself took half of a large report.
#pragma once
#include <stdint.h>
#include <stdio.h>

// Has room for eight figures of any size. Set `size` to 0 to start.
struct columns {
    size_t size;
    char text[8 * 320];
};

void columns_text(struct columns *line, const char *text); // A short one.
void columns_spaces(struct columns *line, int count);
void columns_count(struct columns *line, int width, uint64_t count); // %*lu
void columns_fixed(struct columns *line, int width, int decimals,
                   double value); // %*.*f, for 1 or 2 decimals.
void columns_print(const struct columns *line, FILE *out);
