#include "analyzer/profile/routines.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/tail_calls.h"

// Where a stack first enters the user's code.
struct entry {
    uint32_t function; // PROFILE_NONE while all is library code.
    uint32_t node;     // Of the process.
    bool is_known;
};

// What is known of a thread that started in a library.
struct candidate {
    struct entry entry;
    double weight; // Of the heaviest stack seen.
    bool is_wanted, is_mixed;
};

static bool is_users(const struct builder *builder, uint32_t function)
{
    const struct profile_function *entry = &builder->profile->functions.items[function];
    return entry->kind == PROFILE_NAMED && !entry->is_library;
}

static uint32_t outermost_of_user(const struct builder *builder, struct span frames)
{
    for (uint32_t i = frames.first; i < frames.first + frames.count; i++)
        if (is_users(builder, builder->frames.items[i].function))
            return builder->frames.items[i].function;
    return PROFILE_NONE;
}

static struct place place_of_node(struct builder *builder, uint32_t number)
{
    const struct gmon_node *node = &builder->process->nodes[number];
    return node->kind == GMON_NODE_GAP || node->kind == GMON_NODE_REGION
               ? place_at(builder, PROFILE_NONE, 0)
               : place_of(builder, node->address, node->kind == GMON_NODE_RETURN);
}

static uint32_t users_function_at(struct builder *builder, uint32_t number)
{
    struct place place = place_of_node(builder, number);
    const struct gmon_node *call = &builder->process->nodes[builder->process->nodes[number].parent];
    uint32_t hidden = PROFILE_NONE;
    if (call != builder->process->nodes && call->kind == GMON_NODE_RETURN)
        hidden =
            outermost_of_user(builder, tail_calls_between(builder, builder->modules[call->address.module],
                                                          call->address.offset, place));
    return hidden != PROFILE_NONE ? hidden : outermost_of_user(builder, place.frames);
}

// `entries` has one for each node, and remembers the answers.
static struct entry entry_of(struct builder *builder, struct entry *entries, uint32_t node)
{
    ARRAY(uint32_t) path = {0};
    for (; !entries[node].is_known; node = builder->process->nodes[node].parent)
        ARRAY_PUSH(path, node);
    struct entry entry = entries[node];
    while (path.count) {
        node = path.items[--path.count];
        if (entry.function == PROFILE_NONE)
            entry = (struct entry){users_function_at(builder, node), node, true};
        entries[node] = entry;
    }
    free(path.items);
    return entry;
}

static void weigh(struct builder *builder, struct entry *entries, struct candidate *thread, uint32_t node,
                  double weight)
{
    struct entry entry = thread->is_wanted ? entry_of(builder, entries, node) : entries[0];
    // An OpenMP body belongs to the function that holds it, which another thread runs.
    if (entry.function == PROFILE_NONE || place_of_node(builder, entry.node).is_part)
        return;
    thread->is_mixed |= thread->entry.is_known && thread->entry.function != entry.function;
    if (!thread->entry.is_known || weight > thread->weight) {
        thread->entry = entry;
        thread->weight = weight;
    }
}

// Counts show a function that was too quick for a sample, and one that left the stack by a tail call.
static void consider_arc(struct builder *builder, struct candidate *thread, const struct gmon_arc *arc)
{
    struct place callee = place_of(builder, arc->hook, 1), caller = place_of(builder, arc->site, 1);
    uint32_t function = outermost_of_user(builder, callee.frames);
    if (function == PROFILE_NONE || !callee.symbol || callee.is_part ||
        outermost_of_user(builder, caller.frames) != PROFILE_NONE)
        return;
    struct place known = thread->entry.node ? place_of_node(builder, thread->entry.node) : callee;
    if (!thread->entry.is_known ||
        (thread->entry.node && tail_calls_lead_to(builder, callee.module, callee.symbol, known)))
        thread->entry = (struct entry){function, 0, true};
    else if (!thread->weight)
        thread->is_mixed |= thread->entry.function != function;
}

static void find_entries(struct builder *builder, struct candidate *threads)
{
    const struct gmon_process *process = builder->process;
    AUTO_FREE struct entry *entries = xcalloc(process->node_count + 1, sizeof *entries);
    entries[0] = (struct entry){PROFILE_NONE, 0, true};
    SLICE_EACH (sample, process->samples, process->sample_count)
        weigh(builder, entries, &threads[sample->thread], sample->node,
              (double)sample->user_ns + (double)sample->system_ns);
    SLICE_EACH (count, process->counts, process->count_count)
        weigh(builder, entries, &threads[count->thread], count->node, 1);
    SLICE_EACH (arc, process->arcs, process->arc_count)
        if (threads[arc->thread].is_wanted && arc->count)
            consider_arc(builder, &threads[arc->thread], arc);
}

uint32_t *routines_of_process(struct builder *builder)
{
    const struct gmon_process *process = builder->process;
    uint32_t *routines = absent_indexes(process->thread_count);
    AUTO_FREE struct candidate *threads = xcalloc(process->thread_count, sizeof *threads);
    bool any = false;
    for (size_t i = 0; i < process->thread_count; i++) {
        if (!process->threads[i].start_routine.module)
            continue;
        routines[i] = place_function(builder, place_of(builder, process->threads[i].start_routine, 0));
        any |= threads[i].is_wanted = builder->profile->functions.items[routines[i]].is_library;
    }
    if (any)
        find_entries(builder, threads);
    // A pool of finished threads that ran several functions keeps the library's name.
    for (size_t i = 0; i < process->thread_count; i++)
        if (threads[i].entry.is_known && !(threads[i].is_mixed && process->threads[i].thread_count > 1))
            routines[i] = threads[i].entry.function;
    return routines;
}
