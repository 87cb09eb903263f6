#include "analyzer/profile/places.h"
#include "analyzer/profile/namesakes.h"

#include <inttypes.h>

// A recording is made anew for each file, so its functions are recognised by what they are called.
static uint32_t recorded_function(struct builder *builder, const struct profile_function *function)
{
    uint32_t position = pair_map_intern(&builder->positions, (uintptr_t)function->file, function->line,
                                        builder->positions.count);
    return pair_map_intern(&builder->function_by_name, (uintptr_t)function->symbol,
                           (uint64_t)function->module << 32 | position, builder->profile->functions.count);
}

static uint32_t function_of(struct builder *builder, uint32_t module, const struct source_function *source)
{
    struct image *image = &builder->images.items[module];
    uint32_t id = pair_map_find(&image->function_of_source, source->index, 0);
    if (id != PAIR_MAP_ABSENT)
        return id;

    struct profile_function function = {
        .name = builder_text(builder, source->name),
        .symbol = builder_text(builder, source->symbol),
        .signature = builder_text(builder, source->signature),
        .file = builder_text(builder, source->file),
        .line = source->line,
        .module = module,
        .was_inlined = module_function_was_inlined(image->code, source),
        .is_library = source->is_system || builder->profile->modules.items[module].is_system,
    };
    uint32_t fresh = builder->profile->functions.count;
    id = module_info(image->code)->is_recorded ? recorded_function(builder, &function) : fresh;
    if (id == fresh)
        builder_function(builder, function);
    return pair_map_intern(&image->function_of_source, source->index, 0, id);
}

static uint32_t unnamed_function(struct builder *builder, uint32_t module, uint64_t address)
{
    address = module_unnamed_start(builder->images.items[module].code, address);
    const struct profile_module *entry = &builder->profile->modules.items[module];
    AUTO_FREE char *name = xasprintf("%s+0x%" PRIx64, lbasename(entry->path), address);
    struct profile_function function = {.kind = PROFILE_UNNAMED,
                                        .name = builder_text(builder, name),
                                        .module = module,
                                        .address = address,
                                        .is_library = entry->is_system};
    uint32_t fresh = builder->profile->functions.count;
    uint32_t id =
        pair_map_intern(&builder->function_by_name, (uintptr_t)function.name, ~(uint64_t)module, fresh);
    return id == fresh ? builder_function(builder, function) : id;
}

// Returns whether the innermost frame is passed on.
static bool add_frames(struct builder *builder, uint32_t module, uint64_t address)
{
    struct source_frame found[MODULE_MAX_FRAMES];
    size_t count = module_frames(builder->images.items[module].code, address, found);
    uint64_t kept = builder->request->by_address ? address : 0;
    if (!count) {
        ARRAY_PUSH(builder->frames,
                   (struct frame){.function = unnamed_function(builder, module, address), .address = kept});
        return false;
    }
    // A classic file has no stacks to tie an inlined function to its container's calls.
    size_t innermost = builder->request->no_inlines || builder->profile->estimated ? count - 1 : 0;
    for (size_t i = count; i-- > innermost;) {
        struct frame frame = {function_of(builder, module, found[i].function),
                              builder_text(builder, found[i].file), found[i].line, kept};
        ARRAY_PUSH(builder->frames, frame);
    }
    return found[0].is_passed_on;
}

static struct place find_place(struct builder *builder, uint32_t module, uint64_t address)
{
    struct place place = {.frames.first = builder->frames.count, .module = module};
    place.is_passed_on = add_frames(builder, module, address);
    place.frames.count = builder->frames.count - place.frames.first;
    place.symbol = module_symbol_at(builder->images.items[module].code, address);
    if (place.symbol) {
        // Addresses mostly come in order, so the last place often knows all about the symbol already.
        const struct place *last =
            builder->places.count ? &builder->places.items[builder->places.count - 1] : NULL;
        bool is_known = last && last->symbol == place.symbol && last->module == module;
        place.role = is_known ? last->role : name_role(place.symbol->name);
        place.layer =
            is_known ? last->layer : module_symbol_layer(builder->images.items[module].code, place.symbol);
        place.is_part = place.role == NAME_PART || place.role == NAME_REST;
        place.is_hook = place.role == NAME_HOOK;
        if (!is_known)
            namesakes_add_folded(builder, place_function(builder, place), place.symbol);
        struct profile_function *function =
            &builder->profile->functions.items[place_function(builder, place)];
        if (!place.is_part && (!function->address || place.symbol->start < function->address))
            function->address = place.symbol->start;
        if (!function->file && !function->unit)
            function->unit = builder_text(builder, place.symbol->file);
    }
    return place;
}

static struct place unknown_place(struct builder *builder)
{
    if (builder->unknown_place.frames.count == 0) {
        builder->unknown_place = (struct place){.frames = {builder->frames.count, 1}, .module = PROFILE_NONE};
        ARRAY_PUSH(builder->frames, (struct frame){.function = builder_unknown(builder)});
    }
    return builder->unknown_place;
}

uint32_t place_number(struct builder *builder, uint32_t module, uint64_t address)
{
    struct image *image = &builder->images.items[module];
    image->is_used = true;
    uint32_t index = pair_map_intern(&image->place_of_address, address, 0, builder->places.count);
    if (index == builder->places.count)
        ARRAY_PUSH(builder->places, find_place(builder, module, address));
    return index;
}

struct place place_at(struct builder *builder, uint32_t module, uint64_t address)
{
    if (module == PROFILE_NONE)
        return unknown_place(builder);
    uint32_t index = place_number(builder, module, address);
    return builder->places.items[index];
}

struct place place_of(struct builder *builder, struct gmon_address address, unsigned back)
{
    return place_at(builder, builder->modules[address.module], address.offset - back);
}

bool place_is_passed_call(struct builder *builder, uint32_t module, uint64_t return_address,
                          struct place callee)
{
    return callee.layer != LAYER_NONE && module == callee.module &&
           place_function(builder, place_at(builder, module, return_address - 1)) ==
               place_function(builder, callee) &&
           module_passes_call_on(builder->images.items[module].code, return_address, callee.symbol);
}

void places_forget(struct builder *builder)
{
    ARRAY_EACH (image, builder->images) {
        pair_map_free(&image->place_of_address);
        pair_map_free(&image->tail_call_at);
    }
    builder->places.count = builder->frames.count = builder->tail_calls.count = 0;
    builder->unknown_place.frames.count = 0;
}
