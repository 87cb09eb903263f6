#include "runtime/sources/heap/stacks.h"
#include "runtime/store/live.h"

#include <string.h>

struct function_row {
    frame_t frame; // The key.
    frame_t function;
};

static struct table functions = TABLE_OF(struct function_row, 1);
static frame_t frames[FOLD_LIMIT]; // Innermost first.

static frame_t function_of(frame_t frame)
{
    const struct function_row *row = table_find(&functions, &frame);
    return row ? row->function : frame;
}

// Whether a frame further out makes the same call of the same function.
static bool is_repeated_call(size_t caller, size_t depth)
{
    for (size_t i = caller + 1; i < depth; i++)
        if (frames[i] == frames[caller] && function_of(frames[i - 1]) == function_of(frames[caller - 1]))
            return true;
    return false;
}

// How many frames above the innermost can go.
static size_t count_repeats(size_t depth)
{
    size_t repeats = 0;
    for (size_t i = 1; i < depth && is_repeated_call(i, depth); i++)
        if (function_of(frames[i]) == function_of(frames[0]))
            repeats = i;
    return repeats;
}

uint32_t stacks_extend(uint32_t node, frame_t frame, frame_t function)
{
    struct function_row *row = function ? table_add(&functions, &frame) : NULL;
    if (row)
        row->function = function;
    size_t depth = 1;
    for (; node && depth < FOLD_LIMIT; node = tree_node(&store.tree, node)->parent)
        frames[depth++] = tree_node(&store.tree, node)->frame;
    frames[0] = frame;
    size_t repeats = count_repeats(depth);
    frames[repeats] = frame;
    if (depth - repeats == FOLD_LIMIT) {
        enum { INNER = FOLD_LIMIT / 4, OUTER = FOLD_LIMIT / 2 };
        frames[INNER] = FRAME_GAP;
        memmove(frames + INNER + 1, frames + FOLD_LIMIT - OUTER, OUTER * sizeof *frames);
        depth = INNER + 1 + OUTER;
    }
    return store_add_stack(&store, frames + repeats, depth - repeats);
}
