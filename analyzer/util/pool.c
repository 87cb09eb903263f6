#include "analyzer/util/pool.h"

#include <hashtab.h>

static int strings_equal(const void *a, const void *b)
{
    return strcmp(a, b) == 0;
}

const char *pool_copy(struct string_pool *pool, const char *text)
{
    if (!pool->table)
        pool->table = htab_create_alloc(1024, htab_hash_string, strings_equal, free, xcalloc, free);
    void **slot = htab_find_slot(pool->table, text, INSERT);
    if (!*slot)
        *slot = xstrdup(text);
    return *slot;
}

const char *pool_take(struct string_pool *pool, char *text)
{
    const char *kept = pool_copy(pool, text);
    free(text);
    return kept;
}

const char *pool_find(const struct string_pool *pool, const char *text)
{
    return pool->table ? htab_find(pool->table, text) : NULL;
}

void pool_free(struct string_pool *pool)
{
    if (pool->table)
        htab_delete(pool->table);
    pool->table = NULL;
}
