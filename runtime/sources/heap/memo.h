// memo.h: one thread's map from an address and a node to a word. Signal-safe. Unlike core/table.h, it is
// searched in a few instructions.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memo_entry {
    uint64_t key; // 0 if it is free.
    uint64_t node, value;
};

struct memo {
    struct memo_entry *entries;
    size_t mask, count;
};

// The entry with this key, or the free one where it belongs.
static inline struct memo_entry *memo_search(const struct memo *memo, uint64_t key, uint64_t node)
{
    for (uint64_t at = (key ^ node << 20) * UINT64_C(0x9e3779b97f4a7c15) >> 38;; at++) {
        struct memo_entry *entry = &memo->entries[at & memo->mask];
        if ((entry->key == key && entry->node == node) || !entry->key)
            return entry;
    }
}

// These need signals to be blocked, and return false if there is no memory.
bool memo_add(struct memo *memo, struct memo_entry entry); // Its key must be new.
bool memo_empty(struct memo *memo);                        // Also makes a zeroed one ready.
