#include "analyzer/view/stacks.h"
#include "analyzer/profile/tree.h"
#include "analyzer/view/draft.h"
#include "analyzer/view/guess.h"

static struct folded fold_node(const struct view *view, const struct stacks *stacks, uint32_t node)
{
    const struct profile *profile = view->profile;
    uint32_t parent = stacks->nodes[node].parent, id = stacks->nodes[node].function;
    struct folded above = stacks->folded[parent];
    if (view_keeps(view, id))
        return (struct folded){id, node, 0, above.owner,
                               above.owner && above.owner != parent && above.id == id};
    if (above.owner)
        return (struct folded){above.id, above.owner, above.entry ?: node, above.owner, false};
    return (struct folded){.id = view_orphan_id(profile, id)};
}

static struct stacks folded(const struct view *view, struct stacks stacks)
{
    stacks.parents = xcalloc(stacks.count, sizeof *stacks.parents);
    stacks.folded = xcalloc(stacks.count, sizeof *stacks.folded);
    for (uint32_t i = 1; i < stacks.count; i++) {
        stacks.parents[i] = stacks.nodes[i].parent;
        stacks.folded[i] = fold_node(view, &stacks, i);
    }
    stacks.subtrees = costs_of_subtrees(&stacks.self, stacks.parents, stacks.count);
    return stacks;
}

struct stacks stacks_as_recorded(const struct view *view)
{
    const struct profile *profile = view->profile;
    return folded(view, (struct stacks){profile->nodes.items, profile->nodes.count, .self = profile->costs});
}

struct stacks stacks_create(const struct view *view)
{
    if (view_has_stacks(view, view->metric))
        return stacks_as_recorded(view);
    struct guessed guessed = guess_stacks(view->profile, view->metric);
    return folded(view, (struct stacks){guessed.nodes, guessed.count, guessed.costs, .is_guessed = true});
}

void stacks_free(struct stacks *stacks)
{
    if (stacks->is_guessed) {
        free((void *)stacks->nodes);
        costs_free(&stacks->self);
    }
    costs_free(&stacks->subtrees);
    free(stacks->parents);
    free(stacks->folded);
}

struct costs stacks_totals(const struct stacks *stacks, const uint32_t *keys, size_t key_count)
{
    return tree_totals(&stacks->subtrees, stacks->parents, keys, stacks->count, key_count);
}
