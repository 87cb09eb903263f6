// buffer.h: a growing run of bytes. Signal-safe. A zeroed struct is an empty buffer.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *data; // Moves as it grows.
    size_t size, capacity;
    bool failed; // Something was left out for want of memory.
};

// Adds `size` zeroed bytes and returns them, or NULL.
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
// These keep a NUL after the text, which `size` does not count.
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_number(struct buffer *buffer, uint64_t number);
void buffer_free(struct buffer *buffer);
