#include "gmon/decoder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void note_problem(struct decoder *decoder, const char *format, va_list values)
{
    char cause[256];
    vsnprintf(cause, sizeof cause, format, values);
    error_set(&decoder->problem, "offset %td: %s", decoder->record - decoder->data, cause);
}

bool decoder_damage(struct decoder *decoder, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!decoder->damaged && !decoder->refused)
        note_problem(decoder, format, values);
    va_end(values);
    decoder->damaged = true;
    return false;
}

bool decoder_refuse(struct decoder *decoder, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!decoder->refused)
        note_problem(decoder, format, values);
    va_end(values);
    decoder->refused = true;
    return false;
}

void *decoder_allocate(struct decoder *decoder, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        decoder_refuse(decoder, "out of memory");
    return memory;
}

bool decoder_grow(struct decoder *decoder, void *array, size_t item_size, size_t count, size_t *capacity)
{
    if (count < *capacity)
        return true;
    void *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, 2 * count + 1, item_size);
    if (!items)
        return decoder_refuse(decoder, "out of memory");
    memcpy(array, &items, sizeof items);
    *capacity = 2 * count + 1;
    return true;
}
