#include "runtime/unwind/walker.h"
#include "runtime/unwind/expression.h"

#include <string.h>

enum { WORD = sizeof(uintptr_t), LONGEST_CALL = 8 };
// Bounds on the time that a stack of nonsense can take. An 8 MB stack has room for a million frames.
enum { FRAME_LIMIT = 8 << 20, SIGNAL_FRAME_LIMIT = 64 };
enum { RECENT_CODES = 4 };
// Farther above sp than this, fp is taken to hold something other than a frame pointer.
enum { LARGEST_FRAME = 8 << 20 };

struct walk {
    struct walker *walker;
    struct registers *registers;
    struct stack_reader *stack;
    bool interrupted; // pc is an instruction yet to be run, and not a return address.
    int signal_frames;
    struct walker_code codes[RECENT_CODES];
    size_t code_count;
};

// The result lasts for RECENT_CODES - 1 more calls.
static inline const struct walker_code *find_code(struct walk *walk, uintptr_t address)
{
    for (size_t i = 0; i < walk->code_count && i < RECENT_CODES; i++)
        if (address - walk->codes[i].start < walk->codes[i].size)
            return &walk->codes[i];
    const struct walker_process *process = walk->walker->process;
    struct walker_code code;
    if (!process->find_code(process->context, address, &code))
        return NULL;
    struct walker_code *kept = &walk->codes[walk->code_count++ % RECENT_CODES];
    *kept = code;
    return kept;
}

static uintptr_t address_in_image(const struct walker_code *code, uintptr_t address)
{
    return address - code->bias + code->image.bias;
}

// The `size` bytes of instructions at an address, or NULL.
static const uint8_t *read_code(struct walk *walk, uintptr_t address, size_t size)
{
    const struct walker_code *code = find_code(walk, address);
    if (code) {
        address = address_in_image(code, address);
        const Elf64_Phdr *segment = elf_image_segment(&code->image, address);
        if (!segment || !(segment->p_flags & PF_X) ||
            segment != elf_image_segment(&code->image, address + size - 1))
            return NULL;
    }
    bool is_readable = walk->walker->process->is_this_one
                           ? stack_probe(walk->stack, address) && stack_probe(walk->stack, address + size - 1)
                           : code != NULL;
    return is_readable ? (const uint8_t *)address : NULL;
}

static bool is_sigreturn(struct walk *walk, uintptr_t address)
{
    const uint8_t *bytes = read_code(walk, address, sizeof CPU_SIGRETURN - 1);
    return bytes && memcmp(bytes, CPU_SIGRETURN, sizeof CPU_SIGRETURN - 1) == 0;
}

static frame_t frame_at(const struct walker_code *code, uintptr_t pc, bool interrupted)
{
    frame_t frame = code ? frame_make(code->module, pc - code->bias) : frame_make(0, pc);
    return frame | (interrupted ? FRAME_INSTRUCTION : 0);
}

static inline void find_rule(struct walk *walk, const struct walker_code *code, uintptr_t pc,
                             bool interrupted, union cached_rule *out)
{
    if (!code || !code->image.header_count) {
        out->rule = (struct rule){.kind = !code && is_sigreturn(walk, pc) ? RULE_SIGRETURN : RULE_MISSING};
        return;
    }
    struct rule_cache *rules = walk->walker->process->rules;
    frame_t frame = frame_at(code, pc, interrupted);
    if (cache_get(rules, frame, out))
        return;
    out->rule = rule_read(&code->image, code->index, address_in_image(code, pc), !interrupted);
    walk->walker->warmed_cache |= cache_put(rules, frame, out);
}

// Steps by a table.

static bool evaluate(struct walk *walk, const struct walker_code *code, struct location location,
                     const uintptr_t *cfa, uintptr_t *value)
{
    struct cursor expression = eh_frame_cursor(&code->image, code->image.bias + (uintptr_t)location.offset);
    return expression_evaluate(expression, walk->registers, walk->stack, cfa, value);
}

// `cfa` is NULL when it is the CFA that is wanted.
__attribute__((always_inline)) static inline bool recover(struct walk *walk, const struct walker_code *code,
                                                          struct location location, const uintptr_t *cfa,
                                                          uintptr_t *value)
{
    uintptr_t offset = (uintptr_t)location.offset;
    if (location.kind == LOCATION_AT_CFA && cfa)
        return stack_load(walk->stack, *cfa + offset, value);
    if (location.kind == LOCATION_CFA && cfa) {
        *value = *cfa + offset;
        return true;
    }
    if (location.kind == LOCATION_REGISTER) {
        *value = walk->registers->values[location.number] + offset;
        return walk->registers->known >> location.number & 1;
    }
    return location.kind != LOCATION_UNDEFINED && evaluate(walk, code, location, cfa, value) &&
           (location.kind == LOCATION_EXPRESSION || stack_load(walk->stack, *value, value));
}

// In an epilogue, x86-64's tables still place a popped register in its slot, which is now below sp and so
// outside a copy. In a realigned frame they find that slot through the restored fp, and so in another frame.
static bool was_just_popped(struct walk *walk, const struct walker_code *code, struct location location,
                            uintptr_t cfa)
{
    uintptr_t slot, sp = walk->registers->values[CPU_SP];
    if (location.kind == LOCATION_AT_EXPRESSION)
        return evaluate(walk, code, location, &cfa, &slot) && (slot < sp || slot >= cfa);
    return location.kind == LOCATION_AT_CFA && walk->stack->copy && cfa + (uintptr_t)location.offset < sp;
}

static enum walker_step follow_rule(struct walk *walk, const struct walker_code *code,
                                    const struct rule *rule)
{
    struct registers *registers = walk->registers;
    uintptr_t cfa, values[COLUMN_COUNT] = {0};
    if (!recover(walk, code, rule->cfa, NULL, &cfa))
        return STEP_FAILED;
    bool is_signal = rule->kind == RULE_SIGNAL_FRAME;
    uint64_t known = registers->known & ~(uint64_t)rule->changed;
#pragma GCC unroll 4
    for (int column = 0; column < COLUMN_COUNT; column++) {
        int number = column_registers[column];
        struct location location = rule->columns[column];
        bool is_needed = column == COLUMN_PC || column == COLUMN_SP;
        if (!is_needed && walk->interrupted && !is_signal && was_just_popped(walk, code, location, cfa))
            location = (struct location){0, LOCATION_REGISTER, (uint8_t)number};
        if (recover(walk, code, location, &cfa, &values[column]))
            known |= register_bit(number);
        else if (is_needed)
            return STEP_FAILED;
        else
            known &= ~register_bit(number);
    }
    // Only an interrupted frame can be empty or be caught switching stacks, so every walk ends.
    if (is_signal ? ++walk->signal_frames > SIGNAL_FRAME_LIMIT
                  : !walk->interrupted && values[COLUMN_SP] <= registers->values[CPU_SP])
        return STEP_FAILED;
    values[COLUMN_PC] = plain_address((const void *)values[COLUMN_PC]);
#pragma GCC unroll 4
    for (int column = 0; column < COLUMN_COUNT; column++)
        registers->values[column_registers[column]] = values[column];
    // The call overwrote the caller's link register.
    registers->known = CPU_LINK == CPU_KEPT && !is_signal ? known & ~register_bit(CPU_KEPT) : known;
    walk->interrupted = is_signal;
    return values[COLUMN_PC] ? STEP_TAKEN : STEP_OUTERMOST;
}

static enum walker_step leave_signal_handler(struct walk *walk)
{
    uintptr_t sp;
    struct registers saved = {.known = UINT64_MAX};
    if (!registers_get(walk->registers, CPU_SP, &sp) || ++walk->signal_frames > SIGNAL_FRAME_LIMIT)
        return STEP_FAILED;
    for (int i = 0; i < CPU_REGISTERS; i++)
        if (!stack_load(walk->stack, sp + CPU_SIGNAL_CONTEXT + cpu_register_offset(i), &saved.values[i]))
            return STEP_FAILED;
    *walk->registers = saved;
    walk->interrupted = true;
    return STEP_TAKEN;
}

// Steps without a table.

static bool is_return_address(struct walk *walk, uintptr_t address)
{
    const struct walker_code *code = find_code(walk, address - 1);
    if (code && !code->image.header_count) // It is code, but cannot be read.
        return true;
    const uint8_t *call = code ? read_code(walk, address - LONGEST_CALL, LONGEST_CALL) : NULL;
    return (call && cpu_follows_call(call + LONGEST_CALL)) ||
           (address && address == walk->walker->process->coroutine_bottom) || is_sigreturn(walk, address);
}

static bool has_table(struct walk *walk, uintptr_t address)
{
    union cached_rule found;
    find_rule(walk, find_code(walk, address), address, true, &found);
    return found.rule.kind != RULE_MISSING;
}

// After a function has made a call, the link register points into that function itself. That is so here if it
// follows a call from code without a table to code with one: we are not in the latter, so it has returned.
static bool is_stale_link(struct walk *walk, uintptr_t link)
{
    const uint8_t *call = read_code(walk, link - LONGEST_CALL, LONGEST_CALL);
    uintptr_t target = call ? cpu_call_target(call + LONGEST_CALL) : 0;
    return target && !has_table(walk, link - 1) &&
           has_table(walk, link + (target - (uintptr_t)(call + LONGEST_CALL)));
}

// A PLT entry or a leaf that has not touched the stack, a frame of size 0, still has its return address where
// the call left it.
static enum walker_step leave_frame_of_size(struct walk *walk, uintptr_t size)
{
    uintptr_t address, sp = walk->registers->values[CPU_SP] + size;
    if (CPU_LINK >= 0 ? !registers_get(walk->registers, CPU_KEPT, &address)
                      : !stack_load(walk->stack, sp, &address))
        return STEP_FAILED;
    address = plain_address((const void *)address);
    if (!is_return_address(walk, address) || (CPU_LINK >= 0 && is_stale_link(walk, address)))
        return STEP_FAILED;
    walk->registers->values[CPU_PC] = address;
    walk->registers->values[CPU_SP] = CPU_LINK >= 0 ? sp : sp + WORD;
    walk->registers->known &= CPU_LINK >= 0 ? ~register_bit(CPU_KEPT) : UINT64_MAX;
    walk->interrupted = false;
    return STEP_TAKEN;
}

// With a link register, a frame record can lie anywhere in its frame, so sp is then only a lower bound.
static enum walker_step follow_frame_pointer(struct walk *walk)
{
    struct registers *registers = walk->registers;
    uintptr_t record, next, address;
    if (!registers_get(registers, CPU_FP, &record) || record - registers->values[CPU_SP] > LARGEST_FRAME ||
        !stack_load(walk->stack, record, &next) || !stack_load(walk->stack, record + WORD, &address))
        return STEP_FAILED;
    address = plain_address((const void *)address);
    // A null link ends the chain. Go's last record returns to code that made no call.
    if (!is_return_address(walk, address))
        return !next && find_code(walk, address) ? STEP_OUTERMOST : STEP_FAILED;
    registers->values[CPU_PC] = address;
    registers->values[CPU_FP] = next;
    registers->values[CPU_SP] = record + 2 * WORD;
    registers->known =
        register_bit(CPU_PC) | register_bit(CPU_FP) | (CPU_LINK < 0 ? register_bit(CPU_SP) : 0);
    walk->interrupted = false;
    return STEP_TAKEN;
}

static enum walker_step step_without_table(struct walk *walk)
{
    // The loader's first frame, which runs the constructors of libraries, has pushed at most two words.
    uintptr_t first_sp = walk->walker->process->first_sp, *values = walk->registers->values;
    if (first_sp && values[CPU_SP] - (first_sp - 2 * WORD) <= 4 * WORD)
        return STEP_OUTERMOST;
    // Every module's _init has no frame pointer either, but it returns straight after its call.
    const uint8_t *epilogue = read_code(walk, values[CPU_PC], CPU_EPILOGUE_SIZE);
    uintptr_t size = epilogue ? cpu_pops_and_returns(epilogue) : 0;
    if ((size || walk->interrupted) && leave_frame_of_size(walk, size) == STEP_TAKEN)
        return STEP_TAKEN;
    return follow_frame_pointer(walk);
}

static bool has_frame_record(const struct rule *rule)
{
    struct location fp = rule->columns[COLUMN_FP], pc = rule->columns[COLUMN_PC];
    return fp.kind == LOCATION_AT_CFA && pc.kind == LOCATION_AT_CFA && (int64_t)fp.offset + WORD == pc.offset;
}

static enum walker_step step(struct walk *walk, const struct walker_code *code, const struct rule *rule)
{
    switch (rule->kind) {
    case RULE_CALL:
    case RULE_SIGNAL_FRAME:
        // Once sp is lost, frame records are the only way on, for as long as the tables show one.
        if (!(walk->registers->known & register_bit(CPU_SP)) && rule->cfa.number == CPU_SP)
            return has_frame_record(rule) ? follow_frame_pointer(walk) : STEP_FAILED;
        return follow_rule(walk, code, rule);
    case RULE_SIGRETURN:
        return leave_signal_handler(walk);
    case RULE_OUTERMOST:
        return STEP_OUTERMOST;
    case RULE_MISSING:
        return step_without_table(walk);
    default:
        return STEP_FAILED;
    }
}

// Once a call has followed itself, more of the same add nothing to a folded stack.
static enum walker_step skip_recursion(struct walk *walk, const struct walker_code *code, uintptr_t pc,
                                       const struct rule *rule, size_t *frame_count)
{
    enum walker_step result;
    const uintptr_t *values = walk->registers->values;
    do
        result = follow_rule(walk, code, rule);
    while (result == STEP_TAKEN && values[CPU_PC] == pc && values[CPU_SP] != walk->walker->join_sp &&
           ++*frame_count < FRAME_LIMIT);
    return result;
}

static bool is_joining_frame(const struct walk *walk, const struct walker_code *code, uintptr_t pc)
{
    const struct walker *walker = walk->walker;
    struct fde fde;
    return walk->registers->values[CPU_SP] == walker->join_sp &&
           (pc == walker->join_pc ||
            (code &&
             eh_frame_find(&code->image, code->index, address_in_image(code, pc - !walk->interrupted),
                           &fde) == EH_FOUND &&
             address_in_image(code, walker->join_pc) - fde.start <= fde.size));
}

static enum walker_step walk_frames(struct walk *walk, struct fold *frames)
{
    const struct walker_process *process = walk->walker->process;
    enum walker_step result = STEP_TAKEN;
    uintptr_t previous_call = 0;
    for (size_t count = 0; result == STEP_TAKEN && count < FRAME_LIMIT; count++) {
        uintptr_t pc = walk->registers->values[CPU_PC];
        if (pc && pc == process->coroutine_bottom && count)
            return STEP_OUTERMOST;
        const struct walker_code *code = find_code(walk, pc - !walk->interrupted);
        uintptr_t after_stub = !code && process->stub_exit ? process->stub_exit(pc) : 0;
        if (after_stub) {
            walk->registers->values[CPU_PC] = after_stub;
            walk->interrupted = false;
            continue;
        }
        union cached_rule found;
        find_rule(walk, code, pc, walk->interrupted, &found);
        frame_t frame = frame_at(code, pc, walk->interrupted);
        // A handler's trampoline is nobody's function: the handler hangs from the code that it interrupted.
        bool is_trampoline = found.rule.kind == RULE_SIGRETURN && count;
        if (walk->walker->join_sp)
            walk->walker->join_sp = is_joining_frame(walk, code, pc) ? 0 : walk->walker->join_sp;
        else if (frame && !is_trampoline && !(process->is_hidden && process->is_hidden(pc)))
            fold_push(frames, frame);

        bool is_call = !walk->interrupted && found.rule.kind == RULE_CALL &&
                       walk->registers->known & register_bit(CPU_SP);
        walk->stack->ran_off_copy = false;
        result = is_call && pc == previous_call ? skip_recursion(walk, code, pc, &found.rule, &count)
                                                : step(walk, code, &found.rule);
        previous_call = is_call ? pc : 0;
    }
    return result;
}

bool walker_run(struct walker *walker, struct fold *frames)
{
    struct walk walk = {walker, &walker->registers, &walker->stack, .interrupted = true};
    bool is_whole = walk_frames(&walk, frames) == STEP_OUTERMOST;
    walker->stack.ran_off_copy &= !is_whole;
    return is_whole && !walker->join_sp;
}

bool walker_run_on_copy(struct walker *walker, const struct stack_copy *copy, struct fold *frames)
{
    memcpy(walker->registers.values, copy->registers, sizeof copy->registers);
    walker->registers.known = copy->known;
    walker->stack = (struct stack_reader){.copy = copy};
    return walker_run(walker, frames);
}

enum walker_step walker_step(struct walker *walker, bool *is_interrupted)
{
    struct walk walk = {walker, &walker->registers, &walker->stack, .interrupted = *is_interrupted};
    uintptr_t pc = walker->registers.values[CPU_PC];
    const struct walker_code *code = find_code(&walk, pc - !walk.interrupted);
    union cached_rule found;
    find_rule(&walk, code, pc, walk.interrupted, &found);
    enum walker_step result = step(&walk, code, &found.rule);
    *is_interrupted = walk.interrupted;
    return result;
}
