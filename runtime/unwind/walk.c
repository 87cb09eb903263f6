#include "runtime/unwind/walk.h"
#include "runtime/core/modules.h"
#include "runtime/unwind/walker.h"

extern void *__libc_stack_end;

// Apart from the cache, these are written only by walk_start.
static _Alignas(64) struct rule_cache rules;
static struct eh_index executable_index;
static struct walker_process this_process;

static struct walker_code code_of(const struct place *place)
{
    return (struct walker_code){.start = place->start,
                                .size = place->size,
                                .module = place->module,
                                .bias = place->image.bias,
                                .image = place->image,
                                .index = place->module == MODULE_EXECUTABLE ? &executable_index : NULL};
}

static bool find_code(const void *context, uintptr_t address, struct walker_code *code)
{
    (void)context;
    struct place place;
    if (!modules_find(address, &place))
        return false;
    *code = code_of(&place);
    return true;
}

// `context` points to a pointer to a flag, which is set for any other address.
static bool find_lasting_code(const void *context, uintptr_t address, struct walker_code *code)
{
    struct place place;
    if (modules_find_lasting(address, &place)) {
        *code = code_of(&place);
        return true;
    }
    **(bool *const *)context |= !this_process.stub_exit(address);
    return false;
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
    bool is_whole = walker_run(walker, stack);
    if (!is_whole)
        fold_push(stack, FRAME_GAP);
    return is_whole;
}

bool walk_stack(const ucontext_t *context, struct stack_bounds *bounds, struct fold *stack)
{
    struct walker walker = {.process = &this_process};
    registers_from_context(&walker.registers, context);
    fold_reset(stack);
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
    fold_reset(stack);
    if (walk_live(&walker, bounds, stack))
        return true;
    *point = (struct walk_point){registers->values[CPU_PC], registers->values[CPU_SP], 0};
    registers_get(registers, CPU_FP, &point->fp);
    return false;
}

enum walker_step walk_step(struct walk_point *point, bool *is_interrupted, struct stack_reader *stack)
{
    struct walker walker = {&this_process,
                            {.values = {[CPU_PC] = point->pc, [CPU_SP] = point->sp, [CPU_FP] = point->fp},
                             .known = register_bit(CPU_PC) | register_bit(CPU_SP) | register_bit(CPU_FP)},
                            .stack = *stack};
    enum walker_step result = walker_step(&walker, is_interrupted);
    const uintptr_t *values = walker.registers.values;
    *point = (struct walk_point){values[CPU_PC], values[CPU_SP], values[CPU_FP]};
    *stack = walker.stack;
    return result;
}

struct rule walk_rule(uintptr_t address)
{
    struct walker_code code;
    if (address == this_process.coroutine_bottom)
        return (struct rule){.kind = RULE_OUTERMOST};
    if (!find_code(NULL, address - 1, &code))
        return (struct rule){.kind = RULE_MISSING};
    return rule_read(&code.image, code.index, address, !modules_is_runtime_code(address));
}

bool walk_copy(struct walk_moments moments, struct stack_bounds *bounds, struct fold *stack,
               bool *warmed_cache)
{
    bool missed_code = false, *flag = &missed_code;
    struct walker_process then = this_process;
    then.is_this_one = false; // Generated code may have been unmapped since.
    if (moments.libraries_may_have_gone) {
        then.find_code = find_lasting_code;
        then.context = &flag;
    }
    struct walker walker = {.process = &then};
    fold_reset(stack);
    bool is_whole = walker_run_on_copy(&walker, moments.copy, stack), is_cut = walker.stack.ran_off_copy;
    if (is_cut && moments.now) {
        walker.process = &this_process;
        walker.join_sp = walker.registers.values[CPU_SP];
        walker.join_pc = walker.registers.values[CPU_PC];
        walker.registers = *moments.now;
        walk_live(&walker, bounds, stack);
        is_cut = walker.join_sp;
    } else if (!is_whole) {
        fold_push(stack, FRAME_GAP);
    }
    *warmed_cache = walker.warmed_cache;
    return !is_cut && !missed_code;
}
