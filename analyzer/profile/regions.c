#include "analyzer/profile/regions.h"

static struct profile_region *region_of(struct builder *builder, size_t number)
{
    struct profile *profile = builder->profile;
    const char *name = builder_text(builder, builder->process->regions[number].name);
    uint32_t index = pair_map_intern(&builder->region_by_name, (uintptr_t)name, 0, profile->regions.count);
    if (index == profile->regions.count) {
        AUTO_FREE char *label = concat("[region ", name, "]", NULL);
        struct profile_function function = {
            .kind = PROFILE_REGION, .name = builder_text(builder, label), .module = PROFILE_NONE};
        ARRAY_PUSH(profile->regions,
                   (struct profile_region){.name = name, .function = builder_function(builder, function)});
    }
    return &profile->regions.items[index];
}

void regions_add_process(struct builder *builder)
{
    // Entries are not recorded by thread.
    for (size_t i = 0; i < builder->process->region_count && !builder->request->thread; i++) {
        const struct gmon_region *recorded = &builder->process->regions[i];
        if (!recorded->entries && !recorded->elapsed_ns)
            continue;
        struct profile_region *region = region_of(builder, i);
        region->elapsed_ns += (double)recorded->elapsed_ns;
        struct profile_function *function = &builder->profile->functions.items[region->function];
        function->calls = profile_count_sum(function->calls, recorded->entries);
        function->counted = function->calls > 0;
    }
}

uint32_t regions_function(struct builder *builder, size_t number)
{
    return region_of(builder, number)->function;
}
