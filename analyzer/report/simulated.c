#include "analyzer/report/simulated.h"

struct word word_miss_rate(struct misses misses)
{
    return misses.chances > 0 ? word_percent(misses_percent(misses)) : (struct word){""};
}

struct word word_misses(struct misses misses)
{
    if (misses.chances <= 0 && misses.count <= 0)
        return (struct word){""};
    return word_format("%s %5s", word_short_count(misses.count).text,
                       misses.count > 0 ? word_miss_rate(misses).text : "");
}

struct word word_misses_heading(enum miss_kind kind)
{
    return word_format("%s misses", miss_kind_name(kind));
}

const char *misses_help(enum miss_kind kind)
{
    static const char *const texts[MISS_KINDS] = {
        "Loads and stores that missed the simulated first data cache, and their share of all loads and "
        "stores.",
        "Loads and stores that also missed the simulated last cache, and their share of all loads and "
        "stores.",
        "Branches that the simulated predictor got wrong, and their share of all branches.",
    };
    return texts[kind];
}

char *words_simulation(const struct profile_simulation *simulation)
{
    static const char *const leads[CACHE_LEVELS] = {[CACHE_D1] = "L1 cache", [CACHE_LL] = "Last cache"};
    char *text = concat("Simulated by ", simulation->simulator, ".", NULL);
    for (enum cache_level level = CACHE_D1; level <= CACHE_LL; level++) {
        struct cache cache = simulation->caches[level];
        if (cache.size)
            text = reconcat(text, text, " ", leads[level], ": ", cache_words(cache).text, " (--",
                            cache_level_name(level), "=", cache_option_text(cache).text, ").", NULL);
    }
    if (simulation->has_hooks)
        text = reconcat(text, text,
                        " Building with -pg or other instrumentation changes the code, and so the misses; a "
                        "simulation counts calls without them.",
                        NULL);
    return text;
}

json *json_simulation(const struct profile_simulation *simulation)
{
    if (!simulation->simulator)
        return NULL;
    json *object = json_object_new_object();
    json_add(object, "simulator", json_text(simulation->simulator));
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        struct cache cache = simulation->caches[level];
        json *entry = cache.size ? json_object_new_object() : NULL;
        if (entry) {
            json_add(entry, "size", json_count_if(true, cache.size));
            json_add(entry, "ways", json_count_if(true, cache.ways));
            json_add(entry, "line", json_count_if(true, cache.line));
        }
        json_add(object, cache_level_name(level), entry);
    }
    return object;
}

json *json_miss_rates(const struct profile *profile, struct miss_figures figures)
{
    json *object = json_object_new_object();
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
        if (misses_are_known(profile, kind))
            json_add(object, miss_kind_name(kind), json_real(misses_percent(figures.of[kind])));
    return object;
}
