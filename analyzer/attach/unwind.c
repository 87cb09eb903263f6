// The rules are the runtime's. Its walker is not used, because that reads live memory from a signal handler.
#include "analyzer/attach/unwind.h"

#include <ucontext.h>

#if defined __x86_64__
// The DWARF number of each register that is asked for, in perf's order; -1 for flags and segments.
static const int8_t perf_registers[] = {0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                        -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};
#else
static const int8_t perf_registers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                        17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
#endif

enum { MOST_FRAMES = 1 << 14, LONGEST_CALL = 8 };

struct walk {
    struct images *images;
    const struct space *space;
    const struct stack_copy *copy;
    uint64_t registers[CPU_REGISTERS], known;
    bool interrupted; // The frame is no caller: it may be at any instruction.
    bool ran_off;
};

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

static bool load_bytes(struct walk *walk, uint64_t address, void *out, size_t size)
{
    uint64_t bottom = walk->copy->registers[CPU_SP], offset = address - bottom;
    if (offset > walk->copy->size || size > walk->copy->size - offset) {
        walk->ran_off |= address > bottom;
        return false;
    }
    memcpy(out, walk->copy->bytes + offset, size);
    return true;
}

static bool load(struct walk *walk, uint64_t address, uint64_t *value)
{
    return load_bytes(walk, address, value, sizeof *value);
}

static bool is_known(const struct walk *walk, int number)
{
    return number >= 0 && walk->known >> number & 1;
}

static frame_t frame_at(const struct walk *walk, uint64_t pc, bool interrupted)
{
    frame_t frame = image_frame(space_find(walk->space, pc - !interrupted), walk->space->pid, pc);
    return frame | (interrupted ? FRAME_INSTRUCTION : 0);
}

static bool cook(struct walk *walk, const struct recipe *recipe, uint64_t *value)
{
    bool is_sound = is_known(walk, recipe->base);
    *value = is_sound ? walk->registers[recipe->base] : 0;
    for (unsigned i = 0; is_sound && i <= recipe->loads; i++) {
        is_sound = i == 0 || load(walk, *value, value);
        *value += (uint64_t)recipe->offsets[i];
    }
    return is_sound;
}

// Just after a register is popped, the rule still has it in the slot below the copy.
static bool was_just_popped(const struct walk *walk, const struct recipe *recipe)
{
    return walk->interrupted && recipe->base == CPU_SP && recipe->loads == 1 && recipe->offsets[0] < 0;
}

static bool follow_rule(struct walk *walk, const struct rule *rule)
{
    uint64_t values[RECIPE_COUNT], known = 0;
    for (int i = 0; i < RECIPE_COUNT; i++) {
        uint64_t bit = UINT64_C(1) << recipe_registers[i];
        if (cook(walk, &rule->recipes[i], &values[i])) {
            known |= bit;
        } else if (i >= RECIPE_FP && was_just_popped(walk, &rule->recipes[i])) {
            values[i] = walk->registers[recipe_registers[i]];
            known |= walk->known & bit;
        }
    }
    if (!(known >> CPU_PC & known >> CPU_SP & 1) ||
        (!walk->interrupted && values[RECIPE_SP] <= walk->registers[CPU_SP]))
        return false;
    for (int i = 0; i < RECIPE_COUNT; i++)
        walk->registers[recipe_registers[i]] = values[i];
    walk->known = known;
    return true;
}

static bool leave_signal_handler(struct walk *walk)
{
    ucontext_t context;
    size_t size = offsetof(ucontext_t, uc_mcontext) + (CPU_REGISTERS + 2) * sizeof(uint64_t);
    if (!is_known(walk, CPU_SP) ||
        !load_bytes(walk, walk->registers[CPU_SP] + CPU_SIGNAL_CONTEXT, &context, size))
        return false;
    for (int i = 0; i < CPU_REGISTERS; i++)
        walk->registers[i] = cpu_register(&context, i);
    walk->known = UINT64_MAX;
    return true;
}

// A guess is believed if it follows a call. Generated code cannot be read, so any address in it will do.
static bool is_return_address(struct walk *walk, uint64_t address)
{
    address = plain_address((const void *)address);
    const struct mapping *mapping = space_find(walk->space, address - 1);
    if (!mapping || !mapping->image)
        return mapping;
    const uint8_t *code =
        images_code(walk->images, frame_at(walk, address, false), LONGEST_CALL, LONGEST_CALL);
    return code && cpu_follows_call(code);
}

static bool guess(struct walk *walk, struct rule rule)
{
    uint64_t address;
    return cook(walk, &rule.recipes[RECIPE_PC], &address) && is_return_address(walk, address) &&
           follow_rule(walk, &rule);
}

static bool step_without_table(struct walk *walk)
{
    const struct recipe lost = {.base = -1}, pushed = {CPU_SP, 1, {0}};
    const struct rule no_frame = {
        .recipes = {[RECIPE_PC] = CPU_LINK < 0 ? pushed : (struct recipe){.base = CPU_LINK},
                    [RECIPE_SP] = {CPU_SP, 0, {CPU_LINK < 0 ? 8 : 0}},
                    [RECIPE_FP] = {.base = CPU_FP},
                    [RECIPE_KEPT] = {.base = CPU_KEPT}}};
    const struct rule frame_pointer = {.recipes = {[RECIPE_PC] = {CPU_FP, 1, {8}},
                                                   [RECIPE_SP] = {CPU_FP, 0, {16}},
                                                   [RECIPE_FP] = {CPU_FP, 1, {0}},
                                                   [RECIPE_KEPT] = lost}};
    return (walk->interrupted && guess(walk, no_frame)) || guess(walk, frame_pointer);
}

bool unwind_stack(struct images *images, const struct space *space, const struct stack_copy *copy,
                  struct fold *stack)
{
    struct walk walk = {images, space, copy, .known = copy->known, .interrupted = true};
    memcpy(walk.registers, copy->registers, sizeof walk.registers);
    for (size_t count = 0; count < MOST_FRAMES; count++) {
        uint64_t pc = plain_address((const void *)walk.registers[CPU_PC]);
        if (!pc && count)
            return false;
        frame_t frame = frame_at(&walk, pc, walk.interrupted);
        struct rule rule = images_rule(images, frame);
        // A handler's trampoline is nobody's function: the handler hangs from the code it interrupted.
        if (rule.kind != RULE_SIGNAL || !count)
            fold_push(stack, frame);
        if (rule.kind == RULE_OUTERMOST)
            return false;
        walk.ran_off = false;
        if (!(rule.kind == RULE_SIGNAL    ? leave_signal_handler(&walk)
              : rule.kind == RULE_RECIPES ? follow_rule(&walk, &rule)
                                          : step_without_table(&walk))) {
            walk.ran_off &= rule.kind == RULE_RECIPES;
            break;
        }
        walk.interrupted = rule.kind == RULE_SIGNAL;
    }
    fold_push(stack, FRAME_GAP);
    return walk.ran_off;
}
