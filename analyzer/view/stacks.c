#include "analyzer/view/stacks.h"
#include "analyzer/view/guess.h"

struct stacks stacks_of(const struct profile *profile, bool has_stacks)
{
    struct stacks stacks = {profile->nodes.items, profile->nodes.count, NULL};
    if (!has_stacks)
        stacks.nodes = stacks.estimated = guess_stacks(profile, &stacks.count);
    return stacks;
}

void stacks_free(struct stacks *stacks)
{
    free(stacks->estimated);
}

struct folded *stacks_fold(const struct view *view, struct stacks stacks)
{
    const struct profile *profile = view->profile;
    struct folded *folded = xcalloc(stacks.count, sizeof *folded);
    folded[0].row = PROFILE_NONE;
    for (uint32_t i = 1; i < stacks.count; i++) {
        uint32_t parent = stacks.nodes[i].parent, id = stacks.nodes[i].function;
        const struct profile_function *function = &profile->functions.items[id];
        if (!view->options.fold || !function->is_library) {
            folded[i].owner = i;
        } else if (folded[parent].owner) {
            folded[i].owner = folded[parent].owner;
            folded[i].entry = folded[parent].entry ? folded[parent].entry : i;
            id = stacks.nodes[folded[i].owner].function;
        } else if (function->module != PROFILE_NONE) {
            id = profile->functions.count + function->module;
        }
        folded[i].row = view->row_of_function[id];
    }
    for (size_t i = stacks.count - 1; i > 0; i--) {
        profile_cost_add(&folded[i].subtree, &stacks.nodes[i].self);
        profile_cost_add(&folded[stacks.nodes[i].parent].subtree, &folded[i].subtree);
    }
    return folded;
}
