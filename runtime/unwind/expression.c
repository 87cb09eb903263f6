// The operations are those of DWARF 5, section 2.5.1, that need no debugging information.
#include "runtime/unwind/expression.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, // Unsigned and signed in turn, of 1, 2, 4 and 8 bytes.
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_SHRA = 0x26,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

enum { DEPTH_LIMIT = 16, STEP_LIMIT = 256 };

// Any failure is noted in `code`.
struct evaluation {
    struct cursor code;
    uintptr_t start;
    const struct registers *registers;
    struct stack_reader *memory;
    uintptr_t values[DEPTH_LIMIT];
    size_t depth;
};

static void push(struct evaluation *run, uintptr_t value)
{
    run->code.failed |= run->depth == DEPTH_LIMIT;
    if (!run->code.failed)
        run->values[run->depth++] = value;
}

static uintptr_t peek(struct evaluation *run, size_t below_top)
{
    run->code.failed |= below_top >= run->depth;
    return run->code.failed ? 0 : run->values[run->depth - 1 - below_top];
}

static uintptr_t pop(struct evaluation *run)
{
    uintptr_t value = peek(run, 0);
    run->depth -= !run->code.failed;
    return value;
}

static void push_register(struct evaluation *run, uint64_t number)
{
    uintptr_t value = 0;
    run->code.failed |= !registers_get(run->registers, number, &value);
    push(run, value + cursor_sleb(&run->code));
}

static void jump_if(struct evaluation *run, bool is_taken)
{
    uintptr_t distance = cursor_signed(&run->code, 2), target = run->code.at + distance;
    run->code.failed |= target < run->start || target > run->code.end;
    if (is_taken && !run->code.failed)
        run->code.at = target;
}

static uintptr_t combine(struct evaluation *run, uint8_t opcode)
{
    uintptr_t right = pop(run), left = pop(run);
    switch (opcode) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_SHRA:
        return (uintptr_t)((intptr_t)left >> (right < 64 ? right : 63));
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (intptr_t)left >= (intptr_t)right;
    case OP_GT:
        return (intptr_t)left > (intptr_t)right;
    case OP_LE:
        return (intptr_t)left <= (intptr_t)right;
    case OP_LT:
        return (intptr_t)left < (intptr_t)right;
    case OP_SWAP:
        push(run, right);
        return left;
    default:
        run->code.failed = true;
        return 0;
    }
}

static void execute(struct evaluation *run)
{
    struct cursor *code = &run->code;
    uint8_t opcode = cursor_byte(code);
    uintptr_t value = 0;
    switch (opcode) {
    case OP_LIT0 ... OP_LIT31:
        push(run, opcode - OP_LIT0);
        break;
    case OP_CONST1U ... OP_CONST8S: {
        size_t size = (size_t)1 << (opcode - OP_CONST1U) / 2;
        push(run, opcode % 2 ? cursor_signed(code, size) : cursor_unsigned(code, size));
        break;
    }
    case OP_CONSTU:
    case OP_CONSTS:
        push(run, cursor_leb128(code, opcode == OP_CONSTS));
        break;
    case OP_BREG0 ... OP_BREG31:
        push_register(run, opcode - OP_BREG0);
        break;
    case OP_BREGX:
        push_register(run, cursor_uleb(code));
        break;
    case OP_DEREF:
        value = pop(run);
        code->failed = code->failed || !stack_load(run->memory, value, &value);
        push(run, value);
        break;
    case OP_DUP:
    case OP_OVER:
        push(run, peek(run, opcode == OP_OVER));
        break;
    case OP_PICK:
        push(run, peek(run, cursor_byte(code)));
        break;
    case OP_DROP:
        pop(run);
        break;
    case OP_NEG:
        push(run, -pop(run));
        break;
    case OP_NOT:
        push(run, ~pop(run));
        break;
    case OP_PLUS_UCONST:
        value = cursor_uleb(code);
        push(run, pop(run) + value);
        break;
    case OP_SKIP:
    case OP_BRA:
        jump_if(run, opcode == OP_SKIP || pop(run));
        break;
    case OP_NOP:
        break;
    default:
        push(run, combine(run, opcode));
    }
}

bool expression_evaluate(struct cursor code, const struct registers *registers, struct stack_reader *memory,
                         const uintptr_t *first, uintptr_t *result)
{
    struct cursor body = cursor_take(&code, cursor_uleb(&code));
    struct evaluation run = {.code = body, .start = body.at, .registers = registers, .memory = memory};
    if (first)
        push(&run, *first);
    for (int steps = 0; cursor_has_more(&run.code); steps++) {
        if (steps == STEP_LIMIT)
            return false;
        execute(&run);
    }
    *result = pop(&run);
    return !run.code.failed;
}
