#include "runtime/unwind/walk.h"
#include "base/pages.h"
#include "runtime/rewrite/stubs.h"
#include "runtime/unwind/rule.h"

#include <string.h>

enum { PAGE = 4096, LARGEST_GROWTH = 1 << 30, MOST_FRAMES = 8 << 20, MOST_SIGNAL_FRAMES = 64, PLACES = 4 };

struct walk {
    uintptr_t registers[CPU_REGISTERS];
    uint64_t known;   // A bit for each register.
    bool interrupted; // pc is an instruction to be run, not a return address.
    bool learned;
    int signal_frames;
    struct stack_bounds stack;
    const struct stack_copy *copy; // If not NULL, it stands in for the stack.
    uintptr_t probed_page;
    struct place places[PLACES]; // Met in this walk.
    size_t place_count;
};

enum step { STEP_FAILED, STEP_TAKEN, STEP_OUTERMOST };

extern void *__libc_stack_end;
static uintptr_t coroutine_bottom;

static void nothing(void)
{
}

bool walk_start(void)
{
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, nothing, 0);
    coroutine_bottom = cpu_context_return(&context);
    return rules_start();
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)PAGE;
}

// A stack pointer is in the thread's own stack if no hole lies between it and the part already known.
static void extend_bounds(struct stack_bounds *bounds, uintptr_t sp)
{
    bounds->high = page_of(bounds->high + PAGE - 1);
    if (sp >= bounds->low || sp < bounds->floor || bounds->low - sp > LARGEST_GROWTH)
        return;
    for (uintptr_t page = page_of(sp); page < bounds->low; page += PAGE)
        if (!pages_can_read(page)) {
            bounds->floor = page + PAGE;
            return;
        }
    bounds->low = page_of(sp);
}

static inline bool can_read(struct walk *walk, uintptr_t address)
{
    if (address - walk->stack.low < walk->stack.high - walk->stack.low)
        return true;
    uintptr_t page = page_of(address);
    if (!page || (page != walk->probed_page && !pages_can_read(page)))
        return false;
    walk->probed_page = page;
    return true;
}

static bool load_from_copy(const struct stack_copy *copy, uintptr_t address, uintptr_t *value)
{
    uintptr_t offset = address - copy->registers[CPU_SP];
    if (offset % sizeof *value || offset >= copy->size)
        return false;
    *value = copy->words[(copy->first + offset / sizeof *value) & copy->mask];
    return true;
}

static inline bool load(struct walk *walk, uintptr_t address, uintptr_t *value)
{
    if (walk->copy)
        return load_from_copy(walk->copy, address, value);
    if (address % sizeof *value || !can_read(walk, address))
        return false;
    *value = *(const uintptr_t *)address;
    return true;
}

static const struct place *find_place(struct walk *walk, uintptr_t address)
{
    for (size_t i = 0; i < walk->place_count && i < PLACES; i++)
        if (place_holds(&walk->places[i], address))
            return &walk->places[i];
    struct place place;
    if (!modules_find(address, &place))
        return NULL;
    return memcpy(&walk->places[walk->place_count++ % PLACES], &place, sizeof place);
}

static bool is_known(const struct walk *walk, int number)
{
    return number >= 0 && walk->known >> number & 1;
}

static void restore(struct walk *walk, const ucontext_t *context)
{
    for (int i = 0; i < CPU_REGISTERS; i++)
        walk->registers[i] = cpu_register(context, i);
    walk->known = UINT64_MAX;
    walk->interrupted = true;
}

static enum step leave_signal_handler(struct walk *walk)
{
    uintptr_t context = walk->registers[CPU_SP] + CPU_SIGNAL_CONTEXT;
    uintptr_t words[offsetof(ucontext_t, uc_mcontext) / sizeof(uintptr_t) + CPU_REGISTERS + 2];
    if (!is_known(walk, CPU_SP) || ++walk->signal_frames > MOST_SIGNAL_FRAMES)
        return STEP_FAILED;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (!load(walk, context + i * sizeof context, &words[i]))
            return STEP_FAILED;
    // Copied, since the compiler assumes that a store of a word leaves a context's fields alone.
    ucontext_t saved;
    restore(walk, memcpy(&saved, words, sizeof words));
    return STEP_TAKEN;
}

static inline bool cook(struct walk *walk, const struct recipe *recipe, uintptr_t *value)
{
    if (!is_known(walk, recipe->base))
        return false;
    *value = walk->registers[recipe->base] + (uintptr_t)recipe->offsets[0];
    for (unsigned i = 1; i <= recipe->loads; i++) {
        if (!load(walk, *value, value))
            return false;
        *value += (uintptr_t)recipe->offsets[i];
    }
    return true;
}

static enum step follow_rule(struct walk *walk, const struct rule *rule)
{
    uintptr_t values[RECIPE_COUNT] = {0};
    uint64_t known = 0;
    for (int i = 0; i < RECIPE_COUNT; i++) {
        bool is_cooked = cook(walk, &rule->recipes[i], &values[i]);
        // In an epilogue, a register that has been popped is said to lie below sp, where a copy has nothing.
        if (!is_cooked && walk->copy && walk->interrupted && i >= RECIPE_FP) {
            values[i] = walk->registers[recipe_registers[i]];
            is_cooked = true;
        }
        known |= (uint64_t)is_cooked << recipe_registers[i];
    }
    if (!(known >> CPU_PC & known >> CPU_SP & 1))
        return STEP_FAILED;
    // Only an interrupted frame can be empty, or be caught switching stacks.
    if (!walk->interrupted && values[RECIPE_SP] <= walk->registers[CPU_SP])
        return STEP_FAILED;
    for (int i = 0; i < RECIPE_COUNT; i++)
        walk->registers[recipe_registers[i]] = values[i];
    walk->registers[CPU_PC] = plain_address((const void *)values[RECIPE_PC]);
    walk->known = known;
    walk->interrupted = false;
    return values[RECIPE_PC] ? STEP_TAKEN : STEP_OUTERMOST;
}

static bool is_signal_return(struct walk *walk, uintptr_t address)
{
    size_t size = sizeof CPU_SIGRETURN - 1;
    return can_read(walk, address) && can_read(walk, address + size - 1) &&
           memcmp((const void *)address, CPU_SIGRETURN, size) == 0;
}

bool walk_is_trampoline(uintptr_t address)
{
    // Code that can be unloaded is not read: it may be going.
    struct place place;
    return address == coroutine_bottom ||
           (modules_find_lasting(address, &place) && rule_is_signal_return(&place, address));
}

static bool is_return_address(struct walk *walk, uintptr_t address)
{
    const struct place *place = find_place(walk, address - 1);
    const Elf64_Phdr *segment = place ? elf_image_segment(&place->image, address - sizeof address) : NULL;
    if (segment && segment->p_flags & PF_X && can_read(walk, address - 1) &&
        cpu_follows_call((const uint8_t *)address))
        return true;
    return address == coroutine_bottom || is_signal_return(walk, address);
}

// A stub or a leaf that has not touched the stack, a frame of size 0, still has its return address where the
// call left it.
static enum step assume_frame_size(struct walk *walk, uintptr_t size)
{
    uintptr_t address = 0, sp = walk->registers[CPU_SP] + size;
    if (CPU_LINK >= 0)
        address = plain_address((const void *)walk->registers[CPU_KEPT]);
    else if (load(walk, sp, &address))
        sp += sizeof sp;
    if (!is_return_address(walk, address))
        return STEP_FAILED;
    walk->registers[CPU_PC] = address;
    walk->registers[CPU_SP] = sp;
    walk->interrupted = false;
    return STEP_TAKEN;
}

// Every module's _init has neither a table nor a frame pointer, but it returns straight after its call.
static uintptr_t size_from_epilogue(struct walk *walk)
{
    uintptr_t pc = walk->registers[CPU_PC];
    bool is_readable = can_read(walk, pc) && can_read(walk, pc + CPU_EPILOGUE_SIZE - 1);
    return is_readable && is_known(walk, CPU_SP) ? cpu_pops_and_returns((const uint8_t *)pc) : 0;
}

// With a link register, a frame record can lie anywhere in its frame, so it does not give the stack pointer.
static enum step follow_frame_pointer(struct walk *walk)
{
    uintptr_t record = walk->registers[CPU_FP], next, address;
    if (!is_known(walk, CPU_FP) || record < walk->registers[CPU_SP] || !load(walk, record, &next) ||
        !load(walk, record + sizeof record, &address))
        return STEP_FAILED;
    address = plain_address((const void *)address);
    if (!is_return_address(walk, address))
        return STEP_FAILED;
    walk->registers[CPU_PC] = address;
    walk->registers[CPU_FP] = next;
    walk->registers[CPU_SP] = record + 2 * sizeof record;
    walk->known = UINT64_C(1) << CPU_PC | UINT64_C(1) << CPU_FP | (uint64_t)(CPU_LINK < 0) << CPU_SP;
    walk->interrupted = false;
    return STEP_TAKEN;
}

static enum step step(struct walk *walk, const struct rule *rule)
{
    if (rule->kind == RULE_OUTERMOST)
        return STEP_OUTERMOST;
    if (rule->kind == RULE_SIGNAL)
        return leave_signal_handler(walk);
    enum step result = rule->kind == RULE_RECIPES ? follow_rule(walk, rule) : STEP_FAILED;
    if (result != STEP_FAILED)
        return result;
    // The loader's first frame, which runs libraries' constructors, has no table.
    if (walk->registers[CPU_SP] - ((uintptr_t)__libc_stack_end - 2 * sizeof(void *)) <= 4 * sizeof(void *))
        return STEP_OUTERMOST;
    if (rule->kind == RULE_MISSING) {
        uintptr_t size = size_from_epilogue(walk);
        if ((size || walk->interrupted) && assume_frame_size(walk, size) == STEP_TAKEN)
            return STEP_TAKEN;
    }
    return follow_frame_pointer(walk);
}

// Once a call has followed itself, more of the same add nothing to a folded stack. Each step raises the stack
// pointer, so this ends.
static enum step skip_recursion(struct walk *walk, uintptr_t pc, const struct rule *rule)
{
    enum step result = STEP_TAKEN;
    while (result == STEP_TAKEN && walk->registers[CPU_PC] == pc)
        result = follow_rule(walk, rule);
    return result == STEP_FAILED ? STEP_TAKEN : result; // A failure changes nothing, and is met again.
}

static enum step walk_frames(struct walk *walk, struct fold *stack)
{
    static const struct rule missing = {.kind = RULE_MISSING}, signal_return = {.kind = RULE_SIGNAL};
    enum step result = STEP_TAKEN;
    uintptr_t previous_pc = 0;
    for (size_t count = 0; result == STEP_TAKEN && count < MOST_FRAMES; count++) {
        uintptr_t pc = walk->registers[CPU_PC];
        if (pc == coroutine_bottom && count)
            return STEP_OUTERMOST;
        const struct place *place = find_place(walk, pc - !walk->interrupted);
        const struct stub *stub = place ? NULL : stubs_find(pc);
        if (stub) {
            walk->registers[CPU_PC] = stub->call.hook;
            walk->interrupted = false;
            continue;
        }
        frame_t frame = place ? place_frame(place, pc) : frame_make(0, pc);
        frame |= walk->interrupted ? FRAME_INSTRUCTION : 0;
        const struct rule *rule = place                        ? rules_get(place, pc, frame, &walk->learned)
                                  : is_signal_return(walk, pc) ? &signal_return
                                                               : &missing;
        // A handler's trampoline is nobody's function: the handler hangs from the code it interrupted.
        if (!modules_is_runtime_code(pc) && frame && (rule->kind != RULE_SIGNAL || !count))
            fold_push(stack, frame);
        bool was_call = !walk->interrupted;
        result = step(walk, rule);
        if (was_call && pc == previous_pc && result == STEP_TAKEN && rule->kind == RULE_RECIPES)
            result = skip_recursion(walk, pc, rule);
        previous_pc = was_call ? pc : 0;
    }
    return result;
}

bool walk_stack(const ucontext_t *context, struct stack_bounds *bounds, struct fold *stack)
{
    extend_bounds(bounds, cpu_register(context, CPU_SP));
    struct walk walk = {.stack = *bounds};
    restore(&walk, context);
    fold_reset(stack);
    if (walk_frames(&walk, stack) != STEP_OUTERMOST)
        fold_push(stack, FRAME_GAP);
    return !walk.learned;
}

bool walk_from(struct walk_point *point, struct stack_bounds *bounds, struct fold *stack)
{
    extend_bounds(bounds, point->sp);
    struct walk walk = {.registers = {[CPU_PC] = point->pc, [CPU_SP] = point->sp, [CPU_FP] = point->fp},
                        .known = UINT64_C(1) << CPU_PC | UINT64_C(1) << CPU_SP |
                                 (uint64_t)(point->fp != 0) << CPU_FP,
                        .interrupted = true,
                        .stack = *bounds};
    fold_reset(stack);
    if (walk_frames(&walk, stack) == STEP_OUTERMOST)
        return true;
    fold_push(stack, FRAME_GAP);
    *point = (struct walk_point){walk.registers[CPU_PC], walk.registers[CPU_SP],
                                 is_known(&walk, CPU_FP) ? walk.registers[CPU_FP] : 0};
    return false;
}

bool walk_copy(const struct stack_copy *copy, struct fold *stack)
{
    struct walk walk = {.known = copy->known, .interrupted = true, .copy = copy};
    memcpy(walk.registers, copy->registers, sizeof walk.registers);
    fold_reset(stack);
    bool is_whole = walk_frames(&walk, stack) == STEP_OUTERMOST;
    if (!is_whole)
        fold_push(stack, FRAME_GAP);
    return is_whole;
}
