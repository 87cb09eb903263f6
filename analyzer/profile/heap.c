#include "analyzer/profile/heap.h"

static const char *const names[] = GMON_HEAP_EVENTS;

const struct metric *profile_heap_metric(const struct profile *profile, enum gmon_heap_event which)
{
    PROFILE_EACH_EVENT (event, profile)
        if (event->runs && strcmp(event->name, names[which]) == 0)
            return event;
    return NULL;
}

bool heap_has_highest_peak(const struct builder *builder)
{
    for (size_t i = 0; i < builder->process->event_count; i++)
        if (strcmp(builder->process->events[i].name, names[GMON_HEAP_PEAK]) == 0)
            return builder->metrics[i] != PROFILE_NONE;
    return false;
}

void heap_take_history(struct builder *builder, const uint32_t *nodes)
{
    const struct gmon_process *process = builder->process;
    struct profile_heap *heap = &builder->profile->heap;
    heap->process = builder->profile->processes.count;
    heap->changes.count = 0;
    AUTO_FREE double *held = xcalloc(process->node_count + 1, sizeof *held);
    for (size_t i = 0; i < process->heap_level_count && !builder->request->thread; i++) {
        const struct gmon_heap_level *level = &process->heap_levels[i];
        ARRAY_PUSH(heap->changes, (struct profile_heap_change){level->step, nodes[i],
                                                               (double)level->bytes - held[level->node]});
        held[level->node] = (double)level->bytes;
    }
}

void heap_finish(struct builder *builder)
{
    if (builder->process_flags & GMON_PROCESS_HEAP_LOST) {
        builder->profile->gaps |= PROFILE_LOST_RECORDS;
        builder_warn(builder, "Some allocations or frees were not recorded: memory ran out, or a signal "
                              "handler interrupted malloc and then allocated or left by longjmp.");
    }
    if (builder->process_flags & GMON_PROCESS_HEAP_DEEP)
        builder_warn(builder, "Some allocations came from over 4,000 calls deep. The middle of those stacks "
                              "was sampled, so a function that is only there has estimates for its totals.");
}
