// table.h: a hash table of rows of 64-bit words. Signal-safe. A row starts with its key, whose first word is
// never 0. Rows move when one is added.
#pragma once
#include <stddef.h>
#include <stdint.h>

struct table {
    uint32_t key_words, row_words;
    uint64_t *rows;
    size_t capacity, count;
};

#define TABLE_OF(row_type, keys)                                              \
    {                                                                         \
        .key_words = (keys), .row_words = sizeof(row_type) / sizeof(uint64_t) \
    }

void *table_find(const struct table *table, const void *key);
// Finds the row, or adds it with the rest zeroed. NULL if there is no memory.
void *table_add(struct table *table, const void *key);
// The row after `row`, or the first if that is NULL.
void *table_next(const struct table *table, const void *row);
size_t table_bytes(const struct table *table); // Of `rows`.
void table_clear(struct table *table);

#define TABLE_EACH(type, row, table) for (type *row = NULL; (row = table_next(table, row));)
