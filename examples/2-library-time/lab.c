// Turns a weather station's readings into one long text, and prints its length and a digest of it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { READINGS = 50000, LINE_SIZE = 48 };

struct text {
    char *bytes;
    size_t length;
};

static void format_reading(char line[LINE_SIZE], int number)
{
    int tenths = number * 37 % 400;
    snprintf(line, LINE_SIZE, "reading %05d: %2d.%d degrees\n", number, tenths / 10, tenths % 10);
}

static void append(struct text *text, const char *line)
{
    strcat(text->bytes, line);
    text->length += strlen(line);
}

static unsigned digest(const struct text *text)
{
    unsigned sum = 0;
    for (size_t i = 0; i < text->length; i++)
        sum = sum * 31 + (unsigned char)text->bytes[i];
    return sum;
}

int main(void)
{
    struct text text = {calloc(READINGS, LINE_SIZE), 0};
    if (!text.bytes)
        return 1;
    for (int number = 0; number < READINGS; number++) {
        char line[LINE_SIZE];
        format_reading(line, number);
        append(&text, line);
    }
    printf("%zu bytes, digest %08x\n", text.length, digest(&text));
    free(text.bytes);
    return 0;
}
