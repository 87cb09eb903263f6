#include "analyzer/attach/unwind.h"

#if defined __x86_64__
// The DWARF number of each register that is asked for, in perf's order; -1 for flags and segments.
static const int8_t perf_registers[] = {0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                        -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};
#else
static const int8_t perf_registers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                        17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
#endif

uint64_t unwind_register_mask(void)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < ARRAY_SIZE(perf_registers); i++)
        mask |= (uint64_t)(perf_registers[i] >= 0) << i;
    return mask;
}

size_t unwind_take_registers(struct stack_copy *copy, const uint64_t *words)
{
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(perf_registers); i++)
        if (perf_registers[i] >= 0)
            copy->registers[perf_registers[i]] = words[count++];
    copy->known = UINT64_MAX;
    return count;
}

static bool find_code(const void *context, uintptr_t address, struct walker_code *code)
{
    const struct space *space = context;
    const struct mapping *mapping = space_find(space, address);
    if (mapping)
        *code = image_code(mapping, space->pid, address);
    return mapping;
}

bool unwind_stack(struct images *images, const struct space *space, const struct stack_copy *copy,
                  struct fold *stack)
{
    struct walker_process process = {.find_code = find_code, .rules = images->rules, .context = space};
    struct walker walker = {.process = &process};
    walker_run_on_copy(&walker, copy, stack);
    return walker.stack.ran_off_copy;
}
