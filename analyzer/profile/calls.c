#include "analyzer/profile/calls.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/site_calls.h"
#include "analyzer/profile/tail_calls.h"
#include "analyzer/symbols/code.h"

static struct frame caller_of(struct builder *builder, uint32_t module, uint64_t site, struct place callee)
{
    if (module == PROFILE_NONE)
        return (struct frame){.function = PROFILE_NONE};
    struct span hidden = tail_calls_between(builder, module, site, callee);
    if (hidden.count)
        return builder->frames.items[hidden.first + hidden.count - 1];
    return place_innermost(builder, place_at(builder, module, site - 1));
}

// gcc splits a function into a head, often a quick test, and a ".part" with a hook of its own. Entering the
// part stands for a call only where the head was inlined, since otherwise the head has counted it.
static void add_calls_of_part(struct builder *builder, uint32_t module, uint64_t site, struct place part,
                              uint64_t count)
{
    if (module != part.module || part.role != NAME_REST)
        return;
    uint32_t function = place_function(builder, part);
    struct place from = place_at(builder, module, site - 1);
    struct span frames = tail_calls_between(builder, module, site, part);
    if (!frames.count) {
        struct code_target call = code_call_before(builder->images.items[module].code, site);
        if (call.kind != CODE_TARGET_LOCAL || call.address != part.symbol->start)
            return;
        if (place_function(builder, from) == function && !from.is_part && from.frames.count == 1)
            return;
        frames = from.frames;
    }
    const struct frame *caller = &builder->frames.items[frames.first + frames.count - 1];
    if (frames.count > 1 && caller->function == function)
        caller--;
    builder_count(builder, *caller, function, count);
    builder->profile->functions.items[function].was_inlined = true;
}

// A symbol that jumps to another of its function shows the hooks of both the same site. So the calls from a
// site are the most that any one layer saw. A deleting destructor has yet to free the object, so if it
// follows another variant at one site, it is of another object.
uint64_t calls_not_yet_counted(struct builder *builder, uint32_t module, uint64_t site, struct place callee,
                               uint64_t count)
{
    if (callee.layer == LAYER_NONE)
        return count;
    bool deletes = callee.layer == LAYER_DELETING || callee.layer == LAYER_DELETING_THUNK;
    uint32_t index = pair_map_intern(&builder->layered_calls_by_site, site,
                                     (2 * (uint64_t)module + deletes) << 32 | place_function(builder, callee),
                                     builder->layered_calls.count);
    if (index == builder->layered_calls.count)
        ARRAY_PUSH(builder->layered_calls, (struct layered_calls){0});
    struct layered_calls *calls = &builder->layered_calls.items[index];
    uint64_t before = calls->counted;
    calls->by_layer[callee.layer] = profile_count_sum(calls->by_layer[callee.layer], count);
    calls->counted = MAX(before, calls->by_layer[callee.layer]);
    return calls->counted - before;
}

// A call that a wrapper passes on was counted by the wrapper's hook, if it has one. Thunks never have
// those of -finstrument-functions.
static void add_calls_of_whole(struct builder *builder, uint32_t module, uint64_t site, struct place callee,
                               uint64_t count, bool is_entry_hook)
{
    struct frame caller = {.function = PROFILE_NONE};
    if (place_is_passed_call(builder, module, site, callee)) {
        struct place wrapper = place_at(builder, module, site - 1);
        if (is_entry_hook
                ? wrapper.layer < LAYER_RESULT_THUNK
                : code_is_instrumented(builder->images.items[module].code, wrapper.symbol) != CODE_NO)
            return;
    } else {
        caller = caller_of(builder, module, site, callee);
    }
    builder_count(builder, caller, place_function(builder, callee), count);
}

void calls_add(struct builder *builder, uint32_t module, uint64_t site, struct place callee, uint64_t count)
{
    if (callee.is_part)
        add_calls_of_part(builder, module, site, callee, count);
    else if ((count = calls_not_yet_counted(builder, module, site, callee, count)))
        add_calls_of_whole(builder, module, site, callee, count, false);
}

// The address that the hook is given may be a library's copy of an inline function, or its PLT stub.
static bool is_copy_of(const struct builder *builder, uint32_t copy, uint32_t function)
{
    const struct profile_function *a = &builder->profile->functions.items[copy];
    const struct profile_function *b = &builder->profile->functions.items[function];
    if (copy == function || !a->symbol || !b->symbol)
        return copy == function;
    size_t length = strlen(a->symbol);
    return strncmp(a->symbol, b->symbol, length) == 0 && (!b->symbol[length] || b->symbol[length] == '@');
}

// Returns the function that the arc counts.
static uint32_t add_entry_calls(struct builder *builder, const struct gmon_arc *arc)
{
    struct place entered = place_of(builder, arc->function, 0), hook = place_of(builder, arc->hook, 1);
    uint32_t function = place_function(builder, entered);
    if (entered.is_part || (hook.is_passed_on && hook.layer < LAYER_RESULT_THUNK))
        return function;

    uint32_t depth = hook.frames.count;
    while (depth > 0 && !is_copy_of(builder, place_frame(builder, hook, depth - 1).function, function))
        depth--;
    bool is_inlined = depth != 1 && hook.symbol;
    if (depth > 0)
        function = place_frame(builder, hook, depth - 1).function;
    if (!arc->count || (is_inlined && builder->request->no_inlines))
        return function;

    if (is_inlined)
        builder_count(builder, depth ? place_frame(builder, hook, depth - 2) : place_innermost(builder, hook),
                      function, arc->count);
    else if (hook.symbol)
        add_calls_of_whole(builder, builder->modules[arc->site.module], arc->site.offset, hook, arc->count,
                           true);
    else
        builder_count(builder, caller_of(builder, builder->modules[arc->site.module], arc->site.offset, hook),
                      function, arc->count);
    builder->profile->functions.items[function].counted_inline = !builder->request->no_inlines;
    return function;
}

static bool is_entry_arc(const struct gmon_arc *arc)
{
    return arc->function.module || arc->function.offset;
}

struct call {
    uint64_t offset; // Of the hook or the site, whichever is looked up next.
    uint32_t module, arc;
};

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->offset, b->offset) ?: COMPARE(a->arc, b->arc);
}

// The arc to fetch from memory now, so that it is there when its turn comes.
static uint32_t arc_ahead(const struct call *call, const struct call *end)
{
    return call[MIN(end - call - 1, 4)].arc;
}

// Arcs come in the order of a hash table. In the order of addresses, each look-up in a large program finds
// its symbols, lines and code still in the cache.
void calls_add_process(struct builder *builder)
{
    size_t count = builder->process->arc_count;
    AUTO_FREE struct gmon_arc *settled =
        builder->process->flags & GMON_PROCESS_BLOCKS ? site_calls_settle(builder->process, &count) : NULL;
    const struct gmon_arc *arcs = settled ?: builder->process->arcs;
    ARRAY(struct call) calls = {0};
    for (uint32_t i = 0; i < count; i++)
        if (builder->wanted_threads[arcs[i].thread])
            ARRAY_PUSH(calls, (struct call){arcs[i].hook.offset, arcs[i].hook.module, i});
    ARRAY_SORT(calls, compare_calls);

    // Where a function has both kinds of hook, -finstrument-functions knows more: it sees inlined copies.
    struct pair_map entered = {0};
    AUTO_FREE struct place *callees = xcalloc(count + 1, sizeof *callees);
    size_t left = 0;
    ARRAY_EACH (call, calls) {
        __builtin_prefetch(&arcs[arc_ahead(call, calls.items + calls.count)]);
        const struct gmon_arc *arc = &arcs[call->arc];
        if (is_entry_arc(arc)) {
            pair_map_intern(&entered, add_entry_calls(builder, arc), 0, 0);
        } else if (arc->count) {
            callees[call->arc] = place_of(builder, arc->hook, 1);
            calls.items[left++] = (struct call){arc->site.offset, arc->site.module, call->arc};
        }
    }
    calls.count = left;
    ARRAY_SORT(calls, compare_calls);
    ARRAY_EACH (call, calls) {
        uint32_t ahead = arc_ahead(call, calls.items + calls.count);
        __builtin_prefetch(&arcs[ahead].count);
        __builtin_prefetch(&callees[ahead]);
        struct place callee = callees[call->arc];
        if (!entered.count || pair_map_find(&entered, place_function(builder, callee), 0) == PAIR_MAP_ABSENT)
            calls_add(builder, builder->modules[call->module], call->offset, callee, arcs[call->arc].count);
    }
    pair_map_free(&entered);
    free(calls.items);
}
