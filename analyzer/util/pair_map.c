// In a large profile the time goes into waiting for the one random access. So the slots are small, the pairs
// lie apart from them in the order of their arrival, and growing reads and writes the slots in order.
#include "analyzer/util/pair_map.h"
#include "analyzer/util/memory.h"

struct pair_map_slot {
    uint32_t hash;
    uint32_t pair_plus_one; // 0 in a free slot.
};

struct pair_map_pair {
    uint64_t a, b;
    uint32_t index;
};

static uint32_t hash_of(uint64_t a, uint64_t b)
{
    uint64_t hash = a * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32 ^ b) * UINT64_C(0xd6e8feb86659fd93);
    return (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static size_t home_of(const struct pair_map *map, uint32_t hash)
{
    return (uint64_t)hash * map->capacity >> 32;
}

static struct pair_map_slot *slot_for(const struct pair_map *map, uint32_t hash, uint64_t a, uint64_t b)
{
    for (size_t i = home_of(map, hash);; i++) {
        struct pair_map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->pair_plus_one)
            return slot;
        const struct pair_map_pair *pair = &map->pairs[slot->pair_plus_one - 1];
        if (slot->hash == hash && pair->a == a && pair->b == b)
            return slot;
    }
}

static size_t room_for_pairs(const struct pair_map *map)
{
    return map->capacity / 4 * 3;
}

static void grow(struct pair_map *map)
{
    struct pair_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    map->pairs = xrealloc(map->pairs, room_for_pairs(map) * sizeof *map->pairs);
    for (size_t i = 0; i < old.capacity; i++) {
        if (!old.slots[i].pair_plus_one)
            continue;
        size_t at = home_of(map, old.slots[i].hash);
        while (map->slots[at].pair_plus_one)
            at = (at + 1) & (map->capacity - 1);
        map->slots[at] = old.slots[i];
    }
    free(old.slots);
}

uint32_t pair_map_find(const struct pair_map *map, uint64_t a, uint64_t b)
{
    uint32_t found = map->count ? slot_for(map, hash_of(a, b), a, b)->pair_plus_one : 0;
    return found ? map->pairs[found - 1].index : PAIR_MAP_ABSENT;
}

uint32_t pair_map_intern(struct pair_map *map, uint64_t a, uint64_t b, uint32_t fresh)
{
    if (map->count == room_for_pairs(map))
        grow(map);
    uint32_t hash = hash_of(a, b);
    struct pair_map_slot *slot = slot_for(map, hash, a, b);
    if (!slot->pair_plus_one) {
        map->pairs[map->count++] = (struct pair_map_pair){a, b, fresh};
        *slot = (struct pair_map_slot){hash, map->count};
    }
    return map->pairs[slot->pair_plus_one - 1].index;
}

void pair_map_free(struct pair_map *map)
{
    free(map->slots);
    free(map->pairs);
    *map = (struct pair_map){0};
}
