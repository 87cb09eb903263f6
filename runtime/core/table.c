#include "runtime/core/table.h"
#include "base/pages.h"

#include <stdbool.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

size_t table_bytes(const struct table *table)
{
    return table->capacity * table->row_words * sizeof(uint64_t);
}

// The row with this key, or the free one where it belongs.
static uint64_t *search(const struct table *table, const uint64_t *key)
{
    uint64_t hash = table->capacity; // Or copying one table into another would crowd its rows together.
    for (uint32_t i = 0; i < table->key_words; i++) {
        hash = (hash ^ key[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    for (;; hash++) {
        uint64_t *row = table->rows + (hash & (table->capacity - 1)) * table->row_words;
        uint32_t same = 0;
        while (same < table->key_words && row[same] == key[same])
            same++;
        if (same == table->key_words || !*row)
            return row;
    }
}

static bool grow(struct table *table)
{
    struct table larger = *table;
    larger.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    larger.rows = pages_get(table_bytes(&larger));
    if (!larger.rows)
        return false;
    TABLE_EACH (uint64_t, row, table)
        memcpy(search(&larger, row), row, table->row_words * sizeof *row);
    // The old rows go last, so that a task that is killed at any point leaves no dangling pointer.
    struct table old = *table;
    __atomic_store_n(&table->rows, larger.rows, __ATOMIC_RELEASE);
    __atomic_store_n(&table->capacity, larger.capacity, __ATOMIC_RELEASE);
    table_clear(&old);
    return true;
}

void *table_find(const struct table *table, const void *key)
{
    uint64_t *row = table->capacity ? search(table, key) : NULL;
    return row && *row ? row : NULL;
}

void *table_add(struct table *table, const void *key)
{
    uint64_t *row = table_find(table, key);
    if (row)
        return row;
    if (table->count >= table->capacity - table->capacity / 4 && !grow(table))
        return NULL;
    table->count++;
    return memcpy(search(table, key), key, table->key_words * sizeof *row);
}

void *table_next(const struct table *table, const void *row)
{
    size_t at = row ? (size_t)((const uint64_t *)row - table->rows) + table->row_words : 0;
    for (; at < table->capacity * table->row_words; at += table->row_words)
        if (table->rows[at])
            return table->rows + at;
    return NULL;
}

void table_clear(struct table *table)
{
    pages_put(table->rows, table_bytes(table));
    table->rows = NULL;
    table->capacity = table->count = 0;
}
