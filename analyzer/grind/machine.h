// machine.h: the caches that Valgrind simulates.
#pragma once
#include "base/error.h"

#include <stdint.h>

enum cache_level { CACHE_I1, CACHE_D1, CACHE_LL, CACHE_LEVELS };

// A zeroed one is unknown.
struct cache {
    uint32_t size, ways, line; // The first and the last in bytes.
};

struct cache_text {
    char text[80];
};

const char *cache_level_name(enum cache_level level); // "I1", "D1" or "LL"
// Reads "SIZE,WAYS,LINE", where the size may end in K or M. Says nothing of whether such a cache can exist.
bool cache_parse(const char *text, struct cache *out);
// NULL, or why Valgrind cannot simulate it.
const char *cache_fault(struct cache cache);
struct cache_text cache_option_text(struct cache cache); // "32768,8,64"
struct cache_text cache_words(struct cache cache);       // "32 KiB, 8-way, 64-byte lines"

static inline bool cache_equals(struct cache a, struct cache b)
{
    return a.size == b.size && a.ways == b.ways && a.line == b.line;
}
