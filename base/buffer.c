#include "base/buffer.h"
#include "base/pages.h"

#include <string.h>

// The old pages go last, so that a task that is killed at any point leaves a usable buffer to the others.
static bool grow(struct buffer *buffer, size_t needed)
{
    struct buffer old = *buffer;
    size_t capacity = (needed + needed / 2 + 4096) & ~(size_t)4095;
    uint8_t *data = pages_get(capacity);
    if (!data)
        return false;
    if (old.data)
        memcpy(data, old.data, old.size);
    __atomic_store_n(&buffer->data, data, __ATOMIC_RELEASE);
    __atomic_store_n(&buffer->capacity, capacity, __ATOMIC_RELEASE);
    pages_put(old.data, old.capacity);
    return true;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
    if ((!buffer->data || size > buffer->capacity - buffer->size) && !grow(buffer, buffer->size + size)) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size += size;
    return memset(buffer->data + buffer->size - size, 0, size);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    void *room = buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, bytes, size);
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    size_t size = strlen(text) + 1;
    void *room = buffer_extend(buffer, size);
    if (room) {
        memcpy(room, text, size);
        buffer->size--;
    }
}

void buffer_append_number(struct buffer *buffer, uint64_t number)
{
    char digits[21], *first = digits + sizeof digits;
    *--first = 0;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    buffer_append_text(buffer, first);
}

void buffer_free(struct buffer *buffer)
{
    pages_put(buffer->data, buffer->capacity);
    *buffer = (struct buffer){0};
}
