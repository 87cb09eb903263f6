// cursor.h: reads the bytes of unwind tables, within bounds. Signal-safe.
//
// A read past the end gives 0 and sets `failed`, which stays set, so a caller checks once after several
// reads.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    uintptr_t at, end;
    bool failed;
};

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return !cursor->failed && cursor->at < cursor->end;
}

// Moves past `size` bytes, and returns a cursor over them.
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    cursor->failed |= size > cursor->end - cursor->at;
    uintptr_t start = cursor->at;
    cursor->at += cursor->failed ? 0 : size;
    return (struct cursor){start, cursor->at, cursor->failed};
}

// Little-endian, of 1 to 8 bytes.
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    struct cursor bytes = cursor_take(cursor, size);
    uint64_t value = 0;
    while (bytes.end > bytes.at)
        value = value << 8 | *(const uint8_t *)--bytes.end;
    return value;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return (uint8_t)cursor_unsigned(cursor, 1);
}

static inline uint64_t sign_extend(uint64_t value, size_t bits)
{
    return bits < 64 ? (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits)) : value;
}

// This and cursor_sleb return two's complement, so that arithmetic on a damaged table wraps.
static inline uint64_t cursor_signed(struct cursor *cursor, size_t size)
{
    return sign_extend(cursor_unsigned(cursor, size), 8 * size);
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (size_t bits = 0; bits < 64; bits += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << bits;
        if (!(byte & 0x80))
            return is_signed ? sign_extend(value, bits + 7) : value;
    }
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline uint64_t cursor_sleb(struct cursor *cursor)
{
    return cursor_leb128(cursor, true);
}
