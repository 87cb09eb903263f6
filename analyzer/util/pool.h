// pool.h: a pool that keeps one copy of each string, so that equal strings are equal pointers.
#pragma once
#include "analyzer/util/memory.h"

struct string_pool {
    struct htab *table; // A zeroed pool is empty.
};

const char *pool_copy(struct string_pool *pool, const char *text);
const char *pool_take(struct string_pool *pool, char *text);             // Frees `text`.
const char *pool_find(const struct string_pool *pool, const char *text); // NULL if it is not there.
void pool_free(struct string_pool *pool);
