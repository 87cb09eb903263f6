#include "analyzer/profile/builder.h"
#include "analyzer/profile/columns.h"
#include "analyzer/profile/grind.h"
#include "analyzer/profile/ranks.h"
#include "analyzer/util/text.h"

#include <hashtab.h>
#include <stdarg.h>

struct profile_storage {
    htab_t texts;
    struct pair_map warnings, original_of_text;
    ARRAY(char *) originals; // Of the few texts that cleaning changed.
};

static int texts_equal(const void *a, const void *b)
{
    return strcmp(a, b) == 0;
}

struct builder *builder_create(const struct profile_request *request)
{
    struct builder *builder = xmalloc(sizeof *builder);
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->program = profile->main_process = PROFILE_NONE;
    profile->storage = xcalloc(1, sizeof *profile->storage);
    profile->storage->texts = htab_create(256, htab_hash_string, texts_equal, free);
    ARRAY_PUSH(profile->nodes, (struct profile_node){.function = PROFILE_NONE});
    *builder = (struct builder){.profile = profile,
                                .request = request,
                                .named_program = PROFILE_NONE,
                                .unknown = PROFILE_NONE,
                                .unsampled = PROFILE_NONE,
                                .before_start = PROFILE_NONE,
                                .not_profiled = PROFILE_NONE,
                                .queued = PROFILE_NONE};
    columns_start(builder);
    return builder;
}

void builder_free(struct builder *builder)
{
    ARRAY_EACH (image, builder->images) {
        module_free(image->code);
        pair_map_free(&image->place_of_address);
        pair_map_free(&image->function_of_source);
        pair_map_free(&image->tail_call_at);
        pair_map_free(&image->symbols_seen);
    }
    free(builder->images.items);
    free(builder->module_of_build.items);
    free(builder->recordings.items);
    free(builder->lifetimes.items);
    free(builder->simulated_calls.items);
    grind_names_free(builder->grind_names);
    free(builder->runs.series.items);
    pair_map_free(&builder->runs.series_of_rank);
    pair_map_free(&builder->runs.run_of_part);
    free(builder->jumps.items);
    free(builder->jump_spans.items);
    free(builder->layered_calls.items);
    pair_map_free(&builder->layered_calls_by_site);
    free(builder->frames.items);
    free(builder->places.items);
    free(builder->tail_calls.items);
    free(builder->blind_calls.items);
    pair_map_free(&builder->blind_sites);
    pair_map_free(&builder->positions);
    pair_map_free(&builder->processes_read);
    pair_map_free(&builder->jumps_by_symbol);
    pair_map_free(&builder->function_by_name);
    pair_map_free(&builder->node_by_frame);
    pair_map_free(&builder->arc_by_site);
    pair_map_free(&builder->build_by_id);
    pair_map_free(&builder->slice_by_place);
    pair_map_free(&builder->region_by_name);
    pair_map_free(&builder->notes_seen);
    pair_map_free(&builder->refusals_seen);
    free(builder->blocks.all.items);
    pair_map_free(&builder->blocks.by_address);
    pair_map_free(&builder->blocks.copies);
    pair_map_free(&builder->blocks.inlinings);
    free(builder->roles.items);
    pair_map_free(&builder->lock_by_address);
    pair_map_free(&builder->pauses_by_function);
    pair_map_free(&builder->spin_loops);
    free(builder);
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    free(profile->modules.items);
    free(profile->functions.items);
    free(profile->nodes.items);
    costs_free(&profile->costs);
    free(profile->arcs.items);
    free(profile->processes.items);
    free(profile->threads.items);
    free(profile->runs.items);
    free(profile->heap.changes.items);
    free(profile->inlined.items);
    free(profile->source_folders.items);
    free(profile->warnings.items);
    free(profile->refusals.items);
    free(profile->regions.items);
    free(profile->notes.items);
    free(profile->locks.items);
    free(profile->lock_uses.items);
    free(profile->slices.items);
    costs_free(&profile->slice_costs);
    for (int i = 0; i < METRIC_LIMIT; i++)
        free(profile->spreads[i].items);
    free(profile->moments.items);
    free(profile->addresses.items);
    free(profile->blocks.items);
    free(profile->lines.items);
    free(profile->inlinings.items);
    free(profile->loops.items);
    free(profile->loop_parts.items);
    htab_delete(profile->storage->texts);
    pair_map_free(&profile->storage->warnings);
    pair_map_free(&profile->storage->original_of_text);
    ARRAY_EACH (original, profile->storage->originals)
        free(*original);
    free(profile->storage->originals.items);
    free(profile->storage);
    free(profile);
}

const char *builder_text(struct builder *builder, const char *text)
{
    if (!text)
        return NULL;
    struct profile_storage *storage = builder->profile->storage;
    const char *known = htab_find(storage->texts, text);
    if (known)
        return known;
    char *printable = text_clean(text);
    void **slot = htab_find_slot(storage->texts, printable, INSERT);
    if (*slot) {
        free(printable);
        return *slot;
    }
    if (strcmp(printable, text) != 0) {
        pair_map_intern(&storage->original_of_text, (uintptr_t)printable, 0, storage->originals.count);
        ARRAY_PUSH(storage->originals, xstrdup(text));
    }
    *slot = printable;
    return printable;
}

const char *profile_real_path(const struct profile *profile, const char *path)
{
    uint32_t index = profile->storage ? pair_map_find(&profile->storage->original_of_text, (uintptr_t)path, 0)
                                      : PAIR_MAP_ABSENT;
    return index == PAIR_MAP_ABSENT ? path : profile->storage->originals.items[index];
}

const char *profile_text(const struct profile *profile, const char *text)
{
    return profile->storage ? htab_find(profile->storage->texts, text) : NULL;
}

void builder_warn(struct builder *builder, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO_FREE char *raw = xvasprintf(format, values);
    va_end(values);

    struct profile *profile = builder->profile;
    const char *text = builder_text(builder, raw);
    uint32_t fresh = profile->warnings.count;
    if (pair_map_intern(&profile->storage->warnings, (uintptr_t)text, 0, fresh) == fresh)
        ARRAY_PUSH(profile->warnings, text);
}

uint32_t builder_module(struct builder *builder, struct profile_module module)
{
    module.path = builder_text(builder, module.path);
    ARRAY_PUSH(builder->profile->modules, module);
    ARRAY_PUSH(builder->images, (struct image){0});
    return builder->images.count - 1;
}

uint32_t builder_function(struct builder *builder, struct profile_function function)
{
    ARRAY_PUSH(builder->profile->functions, function);
    return builder->profile->functions.count - 1;
}

static uint32_t placeholder(struct builder *builder, uint32_t *id, enum profile_function_kind kind,
                            const char *name)
{
    if (*id == PROFILE_NONE)
        *id = builder_function(builder,
                               (struct profile_function){
                                   .kind = kind, .name = name, .module = PROFILE_NONE, .is_library = true});
    return *id;
}

uint32_t builder_unknown(struct builder *builder)
{
    return placeholder(builder, &builder->unknown, PROFILE_UNKNOWN, "[unknown]");
}

uint32_t builder_unsampled(struct builder *builder)
{
    return placeholder(builder, &builder->unsampled, PROFILE_UNSAMPLED, "[unsampled]");
}

uint32_t builder_before_start(struct builder *builder)
{
    return placeholder(builder, &builder->before_start, PROFILE_UNSAMPLED, "[before hprof started]");
}

uint32_t builder_not_profiled(struct builder *builder)
{
    return placeholder(builder, &builder->not_profiled, PROFILE_UNSAMPLED, "[not profiled]");
}

uint32_t builder_queued(struct builder *builder)
{
    return placeholder(builder, &builder->queued, PROFILE_QUEUED, "[waiting for a CPU]");
}

// Numbers each file, so that a frame fits into half a key. Within a function an address implies the file.
static uint64_t position_of(struct builder *builder, struct frame frame)
{
    uint64_t place = frame.address ?: (uintptr_t)frame.file, kind = frame.address ? UINT64_MAX : 0;
    return (uint64_t)pair_map_intern(&builder->positions, place, kind, builder->positions.count) << 32 |
           frame.line;
}

struct function_role builder_role(struct builder *builder, uint32_t function)
{
    if (function == PROFILE_NONE)
        return (struct function_role){0};
    while (builder->roles.count <= function)
        ARRAY_PUSH(builder->roles, (struct function_role){0});
    struct function_role *role = &builder->roles.items[function];
    if (!role->is_known)
        *role = activity_role_of(builder->profile, &builder->profile->functions.items[function]);
    return *role;
}

uint32_t builder_node(struct builder *builder, uint32_t parent, struct frame frame)
{
    struct profile *profile = builder->profile;
    uint32_t fresh = profile->nodes.count;
    uint32_t node = pair_map_intern(&builder->node_by_frame, (uint64_t)parent << 32 | frame.function,
                                    position_of(builder, frame), fresh);
    if (node == fresh) {
        ARRAY_PUSH(profile->nodes, (struct profile_node){.parent = parent,
                                                         .function = frame.function,
                                                         .file = frame.file,
                                                         .line = frame.line,
                                                         .address = frame.address});
        const struct profile_node *above = &profile->nodes.items[parent];
        activity_classify(&profile->nodes.items[node], builder_role(builder, frame.function), above,
                          builder_role(builder, above->function));
    }
    if (builder->rank)
        rank_visit(builder->rank, node, &profile->nodes.items[node]);
    return node;
}

void builder_count(struct builder *builder, struct frame caller, uint32_t callee, uint64_t calls)
{
    struct profile *profile = builder->profile;
    uint32_t fresh = profile->arcs.count;
    uint32_t index = pair_map_intern(&builder->arc_by_site, (uint64_t)caller.function << 32 | callee,
                                     position_of(builder, caller), fresh);
    if (index == fresh)
        ARRAY_PUSH(profile->arcs, (struct profile_arc){caller.function, callee, caller.file, caller.line, 0,
                                                       caller.address});
    profile->arcs.items[index].calls = profile_count_sum(profile->arcs.items[index].calls, calls);

    struct profile_function *function = &profile->functions.items[callee];
    function->calls = profile_count_sum(function->calls, calls);
    function->counted = true;
}
