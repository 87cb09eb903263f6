// Describes x86-64 instructions, through Zydis.
#include "analyzer/symbols/operation.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#ifdef WITH_ZYDIS
#include <Zydis/Zydis.h>

const char *const operation_obstacle = NULL;

enum {
    PREFIX_CS = 0x2e,
    STATUS_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                   ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF,
    REPEAT_PREFIXES = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE,
};

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

// The starts of mnemonics, without AVX's "v".
static const struct arithmetic {
    const char *stem;
    unsigned flops, costs;
} float_arithmetic[] = {
    {"add", 1, 0},   {"sub", 1, 0},   {"mul", 1, 0},    {"div", 1, COST_DIVISION},
    {"min", 1, 0},   {"max", 1, 0},   {"rcp", 1, 0},    {"sqrt", 1, COST_SQUARE_ROOT},
    {"hadd", 1, 0},  {"hsub", 1, 0},  {"rsqrt", 1, 0},  {"dp", 2, 0},
    {"fmadd", 2, 0}, {"fmsub", 2, 0}, {"fnmadd", 2, 0}, {"fnmsub", 2, 0},
};

static const char *const integer_arithmetic[] = {"padd", "psub", "pmul", "pmadd", "pmin", "pmax",
                                                 "pavg", "pabs", "psad", "pcmp",  "psll", "psrl",
                                                 "psra", "pand", "por",  "pxor",  "pdp",  "phadd"};

static const struct arithmetic *float_arithmetic_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(float_arithmetic); i++)
        if (starts_with(name, float_arithmetic[i].stem))
            return &float_arithmetic[i];
    return NULL;
}

// Idioms such as "pxor %xmm0, %xmm0" only make a constant, and scalar code has them too.
static bool is_integer_arithmetic(const char *name, const struct decoded *decoded)
{
    const ZydisDecodedOperand *last = &decoded->operands[decoded->instruction.operand_count_visible - 1];
    bool repeats_register = last > decoded->operands && last->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                            last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                            last->reg.value == last[-1].reg.value;
    if (repeats_register && (starts_with(name, "pxor") || starts_with(name, "pcmp")))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(integer_arithmetic); i++)
        if (starts_with(name, integer_arithmetic[i]))
            return true;
    return false;
}

// A floating-point mnemonic ends in "p" (packed) or "s" (scalar), and then "h", "s" or "d" for its precision.
static void describe_vector(const struct decoded *decoded, unsigned register_bits, unsigned memory_bits,
                            struct operation *out)
{
    const char *name = ZydisMnemonicGetString(decoded->instruction.mnemonic);
    name += *name == 'v';
    const char *suffix = name + strlen(name) - 2;
    const struct arithmetic *arithmetic = float_arithmetic_named(name);
    if (arithmetic) {
        unsigned lane_bits = suffix[1] == 'd' ? 64 : suffix[1] == 's' ? 32 : 16;
        out->kind = OPERATION_FLOAT;
        out->vector_bits = suffix[0] == 'p' ? register_bits : 0;
        out->flops = arithmetic->flops * MAX(out->vector_bits / lane_bits, 1);
        out->costs |= arithmetic->costs;
    } else if (is_integer_arithmetic(name, decoded)) {
        out->kind = OPERATION_VECTOR_INTEGER;
        out->vector_bits = register_bits;
    } else if (strstr(name, "gather") || strstr(name, "scatter")) {
        out->costs |= COST_GATHER;
    } else if (memory_bits >= 128) {
        out->kind = OPERATION_VECTOR_MOVE;
        out->vector_bits = memory_bits;
    }
}

// Such as "fadd", "fsubrp" and "fidiv".
static void describe_x87(const struct decoded *decoded, struct operation *out)
{
    const char *name = ZydisMnemonicGetString(decoded->instruction.mnemonic) + 1;
    const struct arithmetic *arithmetic = float_arithmetic_named(name + (*name == 'i'));
    if (arithmetic) {
        out->kind = OPERATION_FLOAT;
        out->flops = 1;
        out->costs |= arithmetic->costs;
    }
}

static uint32_t general_register_bit(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? 1u << ZydisRegisterGetId(whole) : 0;
}

static unsigned vector_register_bits(ZydisRegister reg)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(reg);
    return class == ZYDIS_REGCLASS_XMM   ? 128
           : class == ZYDIS_REGCLASS_YMM ? 256
           : class == ZYDIS_REGCLASS_ZMM ? 512
                                         : 0;
}

static void describe_operands(const struct decoded *decoded, struct operation *out)
{
    unsigned register_bits = 0, memory_bits = 0;
    for (unsigned i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            out->registers |= general_register_bit(operand->reg.value);
            register_bits = MAX(register_bits, vector_register_bits(operand->reg.value));
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            out->registers |=
                general_register_bit(operand->mem.base) | general_register_bit(operand->mem.index);
            out->uses_spare_segment |= operand->mem.segment == ZYDIS_REGISTER_GS;
            if (i < decoded->instruction.operand_count_visible && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
                memory_bits = operand->size;
        }
    }
    if (memory_bits)
        out->kind = OPERATION_SCALAR_MOVE;
    if (register_bits)
        describe_vector(decoded, register_bits, memory_bits, out);
    else if (decoded->instruction.meta.category == ZYDIS_CATEGORY_X87_ALU)
        describe_x87(decoded, out);
}

static enum operation_flow flow_of(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return instruction->mnemonic == ZYDIS_MNEMONIC_XABORT ? FLOW_NEXT : FLOW_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return instruction->mnemonic == ZYDIS_MNEMONIC_XEND ? FLOW_NEXT : FLOW_BRANCH;
    case ZYDIS_CATEGORY_RET:
        return FLOW_STOP;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ? FLOW_STOP : FLOW_NEXT;
    }
}

// Shifts and repeated comparisons leave the flags alone when their count is zero.
static bool may_keep_flags(const struct decoded *decoded)
{
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    if (category != ZYDIS_CATEGORY_SHIFT && category != ZYDIS_CATEGORY_ROTATE)
        return decoded->instruction.attributes & REPEAT_PREFIXES;
    const ZydisDecodedOperand *count =
        &decoded->operands[MAX(decoded->instruction.operand_count_visible, 1) - 1];
    uint64_t count_mask = decoded->instruction.operand_width == 64 ? 63 : 31;
    return count->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || !(count->imm.value.u & count_mask);
}

static void describe_special(const ZydisDecodedInstruction *instruction, struct operation *out)
{
    if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP)
        *out = (struct operation){.size = out->size, .kind = OPERATION_NOP};
    else if (instruction->mnemonic == ZYDIS_MNEMONIC_ENDBR64)
        out->kind = OPERATION_LANDING_PAD;
    else if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP &&
             instruction->attributes & ZYDIS_ATTRIB_HAS_REP)
        out->kind = OPERATION_REPEATED;
    else if (instruction->mnemonic == ZYDIS_MNEMONIC_DIV || instruction->mnemonic == ZYDIS_MNEMONIC_IDIV)
        out->costs |= COST_DIVISION;
    else if (instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
             (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && out->kind == OPERATION_SCALAR_MOVE))
        out->costs |= COST_ATOMIC;
    else if (instruction->mnemonic == ZYDIS_MNEMONIC_WRGSBASE ||
             instruction->mnemonic == ZYDIS_MNEMONIC_RDGSBASE)
        out->uses_spare_segment = true;
}

bool operation_decode_x86_64(const uint8_t *bytes, size_t size, struct operation *out)
{
    ZydisDecoder decoder;
    struct decoded decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.instruction, decoded.operands)))
        return false;
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    *out = (struct operation){.size = instruction->length, .flow = flow_of(instruction)};
    if (out->flow != FLOW_NEXT && out->flow != FLOW_STOP) {
        out->is_indirect = !instruction->raw.imm[0].is_relative;
        out->distance = out->is_indirect ? 0 : instruction->raw.imm[0].value.s;
    }
    const ZydisAccessedFlags *flags = instruction->cpu_flags;
    if (flags) {
        out->flags_read = flags->tested & STATUS_FLAGS;
        if (!may_keep_flags(&decoded))
            out->flags_killed =
                (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & STATUS_FLAGS;
    }
    describe_operands(&decoded, out);
    describe_special(instruction, out);
    // No compiler puts two of these prefixes on anything but padding.
    if (out->kind == OPERATION_SCALAR_MOVE && bytes[0] == PREFIX_CS && bytes[1] == PREFIX_CS)
        out->kind = OPERATION_COUNTER;
    return true;
}
#else
const char *const operation_obstacle =
    "this hprof was built without Zydis, which decodes machine code; install libzydis-dev and build it again";

bool operation_decode_x86_64(__attribute__((unused)) const uint8_t *bytes,
                             __attribute__((unused)) size_t size,
                             __attribute__((unused)) struct operation *out)
{
    return false;
}
#endif
