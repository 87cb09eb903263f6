// cache.h: the unwind rules that were read lately. Signal-safe, and shared by threads without a lock.
//
// Keys are frames, which dlclose does not outdate. Each slot has a sequence number that is odd while it is
// being written. Nobody waits for a writer: a reader takes the slot for a miss, and another writer gives up.
#pragma once
#include "runtime/core/frame.h"
#include "runtime/unwind/rule.h"

#include <stdatomic.h>

enum { CACHE_SLOT_BITS = 12, CACHE_WAYS = 4, RULE_WORDS = sizeof(struct rule) / sizeof(uint64_t) };

union cached_rule {
    struct rule rule;
    uint64_t words[RULE_WORDS];
};

struct cache_slot {
    _Atomic uint64_t sequence;
    _Atomic frame_t frame; // 0 if empty.
    _Atomic uint64_t words[RULE_WORDS];
};

// A zeroed cache is empty. A frame may be in any of the CACHE_WAYS slots from its hash on.
struct rule_cache {
    struct cache_slot slots[(1 << CACHE_SLOT_BITS) + CACHE_WAYS - 1];
    atomic_uint evictions;
};

static inline struct cache_slot *cache_ways(struct rule_cache *cache, frame_t frame)
{
    return &cache->slots[frame * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_SLOT_BITS)];
}

static inline bool cache_get(struct rule_cache *cache, frame_t frame, union cached_rule *out)
{
    struct cache_slot *slot = cache_ways(cache, frame);
    for (int way = 0; way < CACHE_WAYS; way++, slot++) {
        uint64_t sequence = atomic_load_explicit(&slot->sequence, memory_order_acquire);
        if (atomic_load_explicit(&slot->frame, memory_order_relaxed) != frame)
            continue;
#pragma GCC unroll 8
        for (int i = 0; i < RULE_WORDS; i++)
            out->words[i] = atomic_load_explicit(&slot->words[i], memory_order_relaxed);
        atomic_thread_fence(memory_order_acquire);
        if (sequence % 2 == 0 && atomic_load_explicit(&slot->sequence, memory_order_relaxed) == sequence)
            return true;
    }
    return false;
}

// Returns whether the rule went into an empty slot, which happens only while the cache warms up.
bool cache_put(struct rule_cache *cache, frame_t frame, const union cached_rule *rule);
