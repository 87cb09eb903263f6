// pool.h: a pool that keeps one copy of each string, so that equal strings are equal pointers.
#pragma once
#include "analyzer/util/memory.h"

#include <stdbool.h>

struct string_pool {
    struct htab *table; // A zeroed pool is empty.
};

const char *pool_copy(struct string_pool *pool, const char *text);
const char *pool_take(struct string_pool *pool, char *text);             // Frees `text`.
const char *pool_find(const struct string_pool *pool, const char *text); // NULL if it is not there.
void pool_free(struct string_pool *pool);

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) && strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}
