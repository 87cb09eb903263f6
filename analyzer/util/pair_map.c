#include "analyzer/util/pair_map.h"
#include "analyzer/util/memory.h"

struct pair_map_slot {
    uint64_t a, b;
    uint32_t index_plus_one; // 0 in a free slot.
};

static struct pair_map_slot *slot_for(const struct pair_map *map, uint64_t a, uint64_t b)
{
    uint64_t hash = a * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32 ^ b) * UINT64_C(0xd6e8feb86659fd93);
    for (size_t i = hash ^ hash >> 32;; i++) {
        struct pair_map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->index_plus_one || (slot->a == a && slot->b == b))
            return slot;
    }
}

static void grow(struct pair_map *map)
{
    struct pair_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].index_plus_one)
            *slot_for(map, old.slots[i].a, old.slots[i].b) = old.slots[i];
    free(old.slots);
}

uint32_t pair_map_find(const struct pair_map *map, uint64_t a, uint64_t b)
{
    return map->count ? slot_for(map, a, b)->index_plus_one - 1 : PAIR_MAP_ABSENT;
}

uint32_t pair_map_intern(struct pair_map *map, uint64_t a, uint64_t b, uint32_t fresh)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct pair_map_slot *slot = slot_for(map, a, b);
    if (!slot->index_plus_one) {
        *slot = (struct pair_map_slot){a, b, fresh + 1};
        map->count++;
    }
    return slot->index_plus_one - 1;
}

void pair_map_free(struct pair_map *map)
{
    free(map->slots);
    *map = (struct pair_map){0};
}
