#include "runtime/sources/heap/memo.h"
#include "base/pages.h"

#include <string.h>

enum { FIRST_CAPACITY = 128 };

static size_t size_of(const struct memo *memo)
{
    return (memo->mask + 1) * sizeof *memo->entries;
}

static bool grow(struct memo *memo)
{
    struct memo larger = {.mask = 2 * memo->mask + 1, .count = memo->count};
    larger.entries = pages_get(size_of(&larger));
    if (!larger.entries)
        return false;
    for (const struct memo_entry *entry = memo->entries; entry <= memo->entries + memo->mask; entry++)
        if (entry->key)
            *memo_search(&larger, entry->key, entry->node) = *entry;
    pages_put(memo->entries, size_of(memo));
    *memo = larger;
    return true;
}

// It stays sparse, since a second probe is a branch that the CPU cannot foresee.
bool memo_add(struct memo *memo, struct memo_entry entry)
{
    if (memo->count > memo->mask / 4 && !grow(memo))
        return false;
    *memo_search(memo, entry.key, entry.node) = entry;
    memo->count++;
    return true;
}

bool memo_empty(struct memo *memo)
{
    if (memo->entries) {
        memset(memo->entries, 0, size_of(memo));
    } else {
        memo->mask = FIRST_CAPACITY - 1;
        memo->entries = pages_get(size_of(memo));
    }
    memo->count = 0;
    return memo->entries;
}
