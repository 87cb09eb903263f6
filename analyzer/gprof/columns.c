#include "analyzer/gprof/columns.h"

#include <math.h>
#include <stdlib.h>

void columns_text(struct columns *line, const char *text)
{
    while (*text)
        line->text[line->size++] = *text++;
}

void columns_spaces(struct columns *line, int count)
{
    for (; count > 0; count--)
        line->text[line->size++] = ' ';
}

static void put_digits(struct columns *line, int width, int decimals, uint64_t number)
{
    char digits[24];
    int count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
        if (count == decimals)
            digits[count++] = '.';
    } while (number || (decimals && count <= decimals + 1));

    int padding = abs(width) - count;
    columns_spaces(line, width > 0 ? padding : 0);
    while (count)
        line->text[line->size++] = digits[--count];
    columns_spaces(line, width < 0 ? padding : 0);
}

void columns_count(struct columns *line, int width, uint64_t count)
{
    put_digits(line, width, 0, count);
}

void columns_fixed(struct columns *line, int width, int decimals, double value)
{
    // Below 1e12 the product is off by under 1e-3, which can decide the rounding only near a half.
    double scaled = value * (decimals == 1 ? 10 : 100);
    uint64_t rounded = !signbit(value) && scaled < 1e12 ? (uint64_t)(scaled + 0.5) : UINT64_MAX;
    if (rounded != UINT64_MAX && fabs(scaled - (double)rounded) < 0.499)
        put_digits(line, width, decimals, rounded);
    else
        line->size += sprintf(line->text + line->size, "%*.*f", width, decimals, value);
}

void columns_print(const struct columns *line, FILE *out)
{
    fwrite_unlocked(line->text, 1, line->size, out);
}
