#include "analyzer/profile/heap.h"
#include "analyzer/util/text.h"

// How many of its own functions an operator new may go through to reach malloc.
enum { MOST_HELPERS = 3 };

static const char *const names[] = GMON_HEAP_EVENTS;

const struct metric *profile_heap_metric(const struct profile *profile, enum gmon_heap_event which)
{
    PROFILE_EACH_EVENT (event, profile)
        if (event->runs && strcmp(event->name, names[which]) == 0)
            return event;
    return NULL;
}

bool heap_is_allocator(const char *name)
{
    static const char *const allocators[] = {"malloc",       "calloc",        "realloc",
                                             "reallocarray", "aligned_alloc", "valloc",
                                             "memalign",     "pvalloc",       "posix_memalign"};
    for (size_t i = 0; name && i < ARRAY_SIZE(allocators); i++)
        if (strcmp(name, allocators[i]) == 0)
            return true;
    return name && (starts_with(name, "_Znw") || starts_with(name, "_Zna"));
}

// NULL if its file is gone.
static struct module *executable_of(const struct builder *builder)
{
    for (size_t i = 1; i < builder->process->module_count; i++)
        if (builder->process->modules[i].flags & GMON_MODULE_EXECUTABLE) {
            struct module *code = builder->images.items[builder->modules[i]].code;
            return code && !module_info(code)->is_recorded ? code : NULL;
        }
    return NULL;
}

static const struct symbol *definition_of(struct module *code, const char *name)
{
    const struct symbol *symbol = code ? module_symbol_named(code, name) : NULL;
    return symbol && !symbol->is_plt ? symbol : NULL;
}

static bool reaches_allocator(struct module *code, const struct symbol *symbol, int helpers)
{
    size_t count = 0;
    AUTO_FREE struct code_branch *branches = symbol ? code_branches(code, symbol, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct code_target target = branches[i].target;
        if (target.kind == CODE_TARGET_IMPORTED && heap_is_allocator(target.name))
            return true;
        if (target.kind == CODE_TARGET_LOCAL && helpers &&
            reaches_allocator(code, module_symbol_at(code, target.address), helpers - 1))
            return true;
    }
    return false;
}

static void check_operator_new(struct builder *builder, struct module *code)
{
    static const char *const operators[] = {"_Znwm", "_Znam"};
    for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
        const struct symbol *symbol = definition_of(code, operators[i]);
        if (symbol && !reaches_allocator(code, symbol, MOST_HELPERS)) {
            builder->profile->gaps |= PROFILE_OWN_NEW;
            builder_warn(builder, "The program has its own operator new. The heap's figures leave out any "
                                  "memory that it does not get from malloc.");
        }
    }
}

struct gmon_event heap_check_event(struct builder *builder, struct gmon_event event)
{
    struct metric metric = metric_named(event.name);
    struct module *code = metric_is_heap(&metric) ? executable_of(builder) : NULL;
    bool has_own_malloc = definition_of(code, "malloc");
    if (has_own_malloc && module_info(code)->uses_asan)
        event.refusal = GMON_HEAP_REFUSAL_ASAN;
    else if (has_own_malloc && !*event.refusal)
        event.refusal = GMON_HEAP_REFUSAL_OWN_MALLOC;
    else if (!*event.refusal && strcmp(event.name, names[GMON_HEAP_ALLOCATIONS]) == 0)
        check_operator_new(builder, code);
    return event;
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
