#include "runtime/unwind/cache.h"

#include <assert.h>

static_assert(sizeof(struct rule) % sizeof(uint64_t) == 0, "a rule is copied in whole words");

bool cache_put(struct rule_cache *cache, frame_t frame, const union cached_rule *rule)
{
    struct cache_slot *ways = cache_ways(cache, frame);
    unsigned way = 0;
    while (way < CACHE_WAYS && ways[way].frame)
        way++;
    struct cache_slot *slot = &ways[way < CACHE_WAYS ? way : cache->evictions++ % CACHE_WAYS];
    uint64_t sequence = slot->sequence;
    if (sequence % 2 || !atomic_compare_exchange_strong(&slot->sequence, &sequence, sequence + 1))
        return false;
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&slot->frame, frame, memory_order_relaxed);
    for (int i = 0; i < RULE_WORDS; i++)
        atomic_store_explicit(&slot->words[i], rule->words[i], memory_order_relaxed);
    atomic_store_explicit(&slot->sequence, sequence + 2, memory_order_release);
    return way < CACHE_WAYS;
}
