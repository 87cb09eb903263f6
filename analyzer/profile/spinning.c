#include "analyzer/profile/spinning.h"
#include "analyzer/profile/places.h"
#include "analyzer/symbols/spin.h"
#include "analyzer/util/text.h"

static const char *const frame_names[] = {
    [LIBRARY_GOMP] = "[spinning in libgomp]",
    [LIBRARY_OMP] = "[spinning in libomp]",
    [LIBRARY_TBB] = "[spinning in TBB]",
    [LIBRARY_MPI] = "[spinning in MPI]",
};
static const char for_a_lock[] = "[spinning for a lock]", in_own_loop[] = "[spinning in a loop]";

// Where the code cannot tell, as on AArch64, the names on the stack decide alone.
static bool may_pause(struct builder *builder, struct place place, uint64_t address)
{
    uint32_t function = place_function(builder, place);
    uint32_t answer = pair_map_find(&builder->pauses_by_function, function, 0);
    if (answer == PAIR_MAP_ABSENT)
        answer = pair_map_intern(&builder->pauses_by_function, function, 0,
                                 spin_function_pauses(builder->images.items[place.module].code, address));
    return answer != CODE_NO;
}

static enum code_answer is_in_loop(struct builder *builder, struct place place, uint64_t address)
{
    struct module *code = builder->images.items[place.module].code;
    uint32_t answer = pair_map_find(&builder->spin_loops, place.module, address);
    if (answer == PAIR_MAP_ABSENT)
        answer = pair_map_intern(&builder->spin_loops, place.module, address, spin_loop_holds(code, address));
    return answer;
}

// The function of a parallel library that is nearest above a node, unless the user's code is nearer.
static const struct profile_node *library_frame(struct builder *builder, uint32_t node)
{
    enum { MOST_STEPS = 16 }; // Through the system's functions, which nest little.
    const struct profile_node *nodes = builder->profile->nodes.items;
    for (int steps = 0; node && nodes[node].activity && steps < MOST_STEPS;
         steps++, node = nodes[node].parent)
        if (builder_role(builder, nodes[node].function).library)
            return &nodes[node];
    return NULL;
}

struct spinning spinning_step(struct builder *builder, struct spinning outer, uint32_t node,
                              struct place place, uint64_t address, bool is_innermost)
{
    const struct profile *profile = builder->profile;
    const struct spinning none = {0};
    enum profile_activity activity = profile->nodes.items[node].activity;
    if (place.module == PROFILE_NONE)
        return activity ? outer : none;
    if (activity == ACTIVITY_WORKING) {
        bool spins =
            builder->request->own_spinning && is_innermost && is_in_loop(builder, place, address) == CODE_YES;
        return spins ? (struct spinning){in_own_loop, place.module} : none;
    }
    // Taking a free lock is work.
    if (activity == ACTIVITY_SPIN_LOCKING)
        return !is_innermost || is_in_loop(builder, place, address) != CODE_NO ||
                       strstr(profile->functions.items[profile->nodes.items[node].function].name, "pause")
                   ? (struct spinning){for_a_lock, place.module}
                   : none;

    struct function_role role = builder_role(builder, place_function(builder, place));
    if (activity == ACTIVITY_AWAITING_MESSAGE) {
        // MPI polls through many libraries of its own. The C library's other functions copy the data.
        bool copies =
            !role.is_polling && starts_with(lbasename(profile->modules.items[place.module].path), "libc.so");
        return copies ? none : outer.name ? outer : (struct spinning){frame_names[LIBRARY_MPI], place.module};
    }
    const struct profile_node *frame = activity_is_mpi(activity) ? NULL : library_frame(builder, node);
    if (!frame)
        return none;
    enum parallel_library library = builder_role(builder, frame->function).library;
    // libgomp waits in one function. The others call helpers from their loops.
    bool waits =
        !role.library || (outer.name && library != LIBRARY_GOMP) || may_pause(builder, place, address);
    return waits ? (struct spinning){frame_names[library], profile->functions.items[frame->function].module}
                 : none;
}

uint32_t spinning_leaf(struct builder *builder, struct spinning spinning, uint32_t node)
{
    if (!spinning.name)
        return node;
    struct profile *profile = builder->profile;
    uint32_t fresh = profile->functions.count;
    uint32_t function = pair_map_intern(&builder->function_by_name, (uintptr_t)spinning.name, 0, fresh);
    if (function == fresh)
        builder_function(builder, (struct profile_function){.kind = PROFILE_SPINNING,
                                                            .name = builder_text(builder, spinning.name),
                                                            .module = spinning.module});
    enum profile_activity activity = profile->nodes.items[node].activity;
    uint32_t leaf = builder_node(builder, node, (struct frame){.function = function});
    profile->nodes.items[leaf].activity = activity ?: ACTIVITY_SPIN_LOCKING;
    return leaf;
}
