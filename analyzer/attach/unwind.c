#include "analyzer/attach/unwind.h"

size_t unwind_take_registers(struct stack_copy *copy, const uint64_t *words)
{
    for (int i = 0; i < CPU_REGISTERS; i++)
        copy->registers[cpu_perf_register(i)] = words[i];
    copy->known = UINT64_MAX;
    return CPU_REGISTERS;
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
    if (!walker_run_on_copy(&walker, copy, stack))
        fold_push(stack, FRAME_GAP);
    return walker.stack.ran_off_copy;
}
