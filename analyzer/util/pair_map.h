// pair_map.h: a hash table from two numbers to an index. A zeroed struct is an empty map.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define PAIR_MAP_ABSENT UINT32_MAX

struct pair_map {
    struct pair_map_slot *slots;
    struct pair_map_pair *pairs;
    size_t count, capacity;
};

uint32_t pair_map_find(const struct pair_map *map, uint64_t a, uint64_t b);
// The index stored for the pair. A new pair gets `fresh`, which is then returned.
uint32_t pair_map_intern(struct pair_map *map, uint64_t a, uint64_t b, uint32_t fresh);
void pair_map_free(struct pair_map *map);
