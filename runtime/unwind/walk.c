#include "runtime/unwind/walk.h"
#include "runtime/core/modules.h"
#include "runtime/unwind/walker.h"

extern void *__libc_stack_end;

// Apart from the cache, these are written only by walk_start.
static _Alignas(64) struct rule_cache rules;
static struct eh_index executable_index;
static struct walker_process this_process;

static bool find_code(const void *context, uintptr_t address, struct walker_code *code)
{
    (void)context;
    struct place place;
    if (!modules_find(address, &place))
        return false;
    *code = (struct walker_code){.start = place.start,
                                 .size = place.size,
                                 .module = place.module,
                                 .bias = place.image.bias,
                                 .image = place.image,
                                 .index = place.module == MODULE_EXECUTABLE ? &executable_index : NULL};
    return true;
}

static void do_nothing(void)
{
}

static uintptr_t find_coroutine_bottom(void)
{
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, do_nothing, 0);
    return cpu_context_return(&context);
}

bool walk_start(uintptr_t (*stub_exit)(uintptr_t address))
{
    this_process = (struct walker_process){.find_code = find_code,
                                           .rules = &rules,
                                           .is_this_one = true,
                                           .is_hidden = modules_is_runtime_code,
                                           .stub_exit = stub_exit,
                                           .first_sp = (uintptr_t)__libc_stack_end,
                                           .coroutine_bottom = find_coroutine_bottom()};
    const struct elf_image *image = &modules_executable()->image;
    if (elf_image_header(image, PT_GNU_EH_FRAME))
        return true;
    struct buffer kept = {0};
    executable_index = eh_frame_make_index("/proc/self/exe", image, &kept);
    if (!executable_index.count)
        executable_index = eh_frame_make_index(modules_get(MODULE_EXECUTABLE)->path, image, &kept);
    return executable_index.count;
}

bool walk_is_trampoline(uintptr_t address)
{
    // Code that can be unloaded is not read: it may be going.
    struct place place;
    return address == this_process.coroutine_bottom ||
           (modules_find_lasting(address, &place) && rule_is_sigreturn(&place.image, address));
}

uintptr_t walk_function_start(uintptr_t address)
{
    struct walker_code code;
    struct fde fde;
    bool is_found =
        find_code(NULL, address, &code) && eh_frame_find(&code.image, code.index, address, &fde) == EH_FOUND;
    return is_found ? fde.start : 0;
}

static bool walk_live(struct walker *walker, struct stack_bounds *bounds, struct fold *stack)
{
    stack_bounds_extend(bounds, walker->registers.values[CPU_SP]);
    walker->stack = (struct stack_reader){.low = bounds->low, .high = bounds->high};
    fold_reset(stack);
    return walker_run(walker, stack);
}

bool walk_stack(const ucontext_t *context, struct stack_bounds *bounds, struct fold *stack)
{
    struct walker walker = {.process = &this_process, .registers.known = UINT64_MAX};
    for (int i = 0; i < CPU_REGISTERS; i++)
        walker.registers.values[i] = cpu_register(context, i);
    walk_live(&walker, bounds, stack);
    return !walker.warmed_cache;
}

bool walk_from(struct walk_point *point, struct stack_bounds *bounds, struct fold *stack)
{
    struct walker walker = {.process = &this_process};
    struct registers *registers = &walker.registers;
    *registers = (struct registers){
        .values = {[CPU_PC] = point->pc, [CPU_SP] = point->sp, [CPU_FP] = point->fp},
        .known = register_bit(CPU_PC) | register_bit(CPU_SP) | (point->fp ? register_bit(CPU_FP) : 0)};
    if (walk_live(&walker, bounds, stack))
        return true;
    *point = (struct walk_point){registers->values[CPU_PC], registers->values[CPU_SP], 0};
    registers_get(registers, CPU_FP, &point->fp);
    return false;
}

bool walk_copy(const struct stack_copy *copy, struct fold *stack)
{
    fold_reset(stack);
    return walker_run_on_copy(&(struct walker){.process = &this_process}, copy, stack);
}
