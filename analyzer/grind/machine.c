#include "analyzer/grind/machine.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KIB = 1 << 10, MIB = 1 << 20, LARGEST_SIZE = 1 << 30, SHORTEST_LINE = 16 };

const char *cache_level_name(enum cache_level level)
{
    static const char *const names[] = {"I1", "D1", "LL"};
    return names[level];
}

// Returns the text after the number and its unit, or NULL.
static const char *read_number(const char *text, uint32_t *out)
{
    char *rest;
    if (!isdigit((unsigned char)*text))
        return NULL;
    unsigned long long number = strtoull(text, &rest, 10);
    uint32_t unit = toupper(*rest) == 'K' ? KIB : toupper(*rest) == 'M' ? MIB : 1;
    if (unit > 1)
        rest += strncasecmp(rest + 1, "iB", 2) == 0 ? 3 : toupper(rest[1]) == 'B' ? 2 : 1;
    *out = (uint32_t)number * unit;
    return number <= UINT32_MAX / unit ? rest : NULL;
}

bool cache_parse(const char *text, struct cache *out)
{
    return (text = read_number(text, &out->size)) && *text++ == ',' &&
           (text = read_number(text, &out->ways)) && *text++ == ',' &&
           (text = read_number(text, &out->line)) && !*text;
}

static bool is_power_of_two(uint64_t number)
{
    return number && !(number & (number - 1));
}

const char *cache_fault(struct cache cache)
{
    uint64_t set_size = (uint64_t)cache.ways * cache.line;
    if (!is_power_of_two(cache.line) || cache.line < SHORTEST_LINE)
        return "LINE must be a power of two, from 16 up";
    if (cache.size <= cache.line || cache.size > LARGEST_SIZE)
        return "SIZE must be from two lines up to 1024M";
    if (!set_size || cache.size % set_size || !is_power_of_two(cache.size / set_size))
        return "the number of sets, SIZE / (WAYS * LINE), must be a power of two";
    return NULL;
}

struct cache_text cache_option_text(struct cache cache)
{
    struct cache_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu32 ",%" PRIu32 ",%" PRIu32, cache.size, cache.ways,
             cache.line);
    return out;
}

struct cache_text cache_words(struct cache cache)
{
    struct cache_text out;
    char ways[24] = "direct-mapped";
    if (cache.ways != 1)
        snprintf(ways, sizeof ways, "%" PRIu32 "-way", cache.ways);
    uint32_t unit = cache.size % MIB == 0 ? MIB : cache.size % KIB == 0 ? KIB : 1;
    snprintf(out.text, sizeof out.text, "%" PRIu32 " %s, %s, %" PRIu32 "-byte lines", cache.size / unit,
             unit == MIB   ? "MiB"
             : unit == KIB ? "KiB"
                           : "bytes",
             ways, cache.line);
    return out;
}
