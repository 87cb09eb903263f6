#include "analyzer/profile/unseen.h"
#include "analyzer/profile/places.h"

// Hooks that were switched off, as by --no-counts, prove nothing by their silence.
static bool has_counts(const struct profile *profile, uint32_t module)
{
    ARRAY_EACH (function, profile->functions)
        if (function->module == module && function->counted)
            return true;
    return false;
}

static void add_symbols(struct builder *builder, uint32_t module)
{
    struct module *code = builder->images.items[module].code;
    struct pair_map without_hook = {0};
    bool was_counting = has_counts(builder->profile, module);
    size_t count;
    const struct symbol *symbols = module_symbols(code, &count);
    for (size_t i = 0; i < count; i++) {
        const struct source_function *source = module_function_at(code, symbols[i].start);
        if (!source || source->is_system)
            continue;
        struct place place = place_at(builder, module, symbols[i].start);
        uint32_t id = place_function(builder, place);
        if (place.is_part)
            continue;
        if (!was_counting || code_is_instrumented(code, &symbols[i]) != CODE_YES)
            pair_map_intern(&without_hook, id, 0, 0);
        builder->profile->functions.items[id].has_hook =
            pair_map_find(&without_hook, id, 0) == PAIR_MAP_ABSENT;
    }
    pair_map_free(&without_hook);
}

// A recording shows only the inlined copies that a sample or a call hit, but it lists all their names.
static void mark_recorded(struct profile *profile)
{
    struct pair_map names = {0};
    ARRAY_EACH (name, profile->inlined)
        pair_map_intern(&names, (uintptr_t)*name, 0, 0);
    ARRAY_EACH (function, profile->functions)
        if (function->module == profile->program &&
            pair_map_find(&names, (uintptr_t)function->name, 0) != PAIR_MAP_ABSENT) {
            function->was_inlined = true;
            function->calls_exact &= function->counted_inline;
        }
    pair_map_free(&names);
}

// Those that have no symbol, because every copy is inlined.
static void add_inlined(struct builder *builder)
{
    struct profile *profile = builder->profile;
    struct pair_map known = {0};
    ARRAY_EACH (function, profile->functions)
        if (function->was_inlined)
            pair_map_intern(&known, (uintptr_t)function->name, 0, 0);
    ARRAY_EACH (name, profile->inlined)
        if (pair_map_find(&known, (uintptr_t)*name, 0) == PAIR_MAP_ABSENT)
            builder_function(builder, (struct profile_function){
                                          .name = *name, .module = profile->program, .was_inlined = true});
    pair_map_free(&known);
}

void unseen_add_functions(struct builder *builder)
{
    for (uint32_t i = 0; i < builder->images.count; i++) {
        struct profile_module *module = &builder->profile->modules.items[i];
        // A program that the user named is unused if the profile is of another build.
        if (!builder->images.items[i].is_used || module->is_system || module->state != PROFILE_MODULE_FOUND ||
            builder->images.items[i].is_generated)
            continue;
        module->has_lines = module_info(builder->images.items[i].code)->has_debug_info;
        add_symbols(builder, i);
    }
    struct profile *profile = builder->profile;
    if (profile->inlined.count && profile->modules.items[profile->program].state != PROFILE_MODULE_FOUND)
        mark_recorded(profile);
    add_inlined(builder);
}
