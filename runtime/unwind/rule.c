// Runs an FDE's call frame instructions (DWARF 5, section 6.4.2) up to an address.
#include "runtime/unwind/rule.h"

#include <string.h>

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    // These three have an operand in their low six bits.
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
};

enum { REMEMBERED_LIMIT = 8 }; // Compilers nest one deep.

struct machine {
    const struct elf_image *image;
    const struct fde *fde;
    struct cursor code;
    uintptr_t address; // Where `row` begins to hold.
    struct rule row, initial, remembered[REMEMBERED_LIMIT];
    size_t remembered_count;
};

static struct location locate(struct machine *machine, enum location_kind kind, uint64_t number,
                              uint64_t offset)
{
    machine->code.failed |= (int64_t)offset != (int32_t)offset;
    // A register that a walk does not have, such as a vector register, gives no value.
    return (struct location){(int32_t)offset, number < CPU_REGISTERS ? kind : LOCATION_UNDEFINED,
                             (uint8_t)number};
}

static struct location from_cfa(struct machine *machine, enum location_kind kind, uint64_t factored_offset)
{
    return locate(machine, kind, 0, factored_offset * machine->fde->data_factor);
}

static struct location take_expression(struct machine *machine, enum location_kind kind)
{
    struct location location = locate(machine, kind, 0, machine->code.at - machine->image->bias);
    cursor_take(&machine->code, cursor_uleb(&machine->code));
    return location;
}

static bool is_column_of(const struct machine *machine, int column, uint64_t number)
{
    return number == (column == COLUMN_PC ? machine->fde->return_column : (uint64_t)column_registers[column]);
}

static uint32_t changed_bit(uint64_t number)
{
    return number < 32 ? UINT32_C(1) << number : 0;
}

static void set_register(struct machine *machine, uint64_t number, struct location location)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (is_column_of(machine, column, number))
            machine->row.columns[column] = location;
    machine->row.changed |= changed_bit(number);
}

static void restore_register(struct machine *machine, uint64_t number)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (is_column_of(machine, column, number))
            machine->row.columns[column] = machine->initial.columns[column];
    machine->row.changed &= ~changed_bit(number) | machine->initial.changed;
}

// For the instructions whose first operand is the register that they describe. False for any other.
static bool describe_register(struct machine *machine, uint8_t opcode)
{
    struct cursor *code = &machine->code;
    uint64_t number = cursor_uleb(code);
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_register(
            machine, number,
            from_cfa(machine, LOCATION_AT_CFA, cursor_leb128(code, opcode == CFA_OFFSET_EXTENDED_SF)));
        return true;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        set_register(machine, number, from_cfa(machine, LOCATION_AT_CFA, -cursor_uleb(code)));
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_register(machine, number,
                     from_cfa(machine, LOCATION_CFA, cursor_leb128(code, opcode == CFA_VAL_OFFSET_SF)));
        return true;
    case CFA_EXPRESSION:
        set_register(machine, number, take_expression(machine, LOCATION_AT_EXPRESSION));
        return true;
    case CFA_VAL_EXPRESSION:
        set_register(machine, number, take_expression(machine, LOCATION_EXPRESSION));
        return true;
    case CFA_REGISTER:
        set_register(machine, number, locate(machine, LOCATION_REGISTER, cursor_uleb(code), 0));
        return true;
    case CFA_SAME_VALUE:
        set_register(machine, number, locate(machine, LOCATION_REGISTER, number, 0));
        machine->row.changed &= ~changed_bit(number);
        return true;
    case CFA_UNDEFINED:
        set_register(machine, number, (struct location){.kind = LOCATION_UNDEFINED});
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_register(machine, number);
        return true;
    default:
        return false;
    }
}

// An instruction that changes only the register or only the offset needs a CFA that has both.
static bool define_cfa(struct machine *machine, uint8_t opcode)
{
    struct location *cfa = &machine->row.cfa;
    bool is_factored = opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF;
    bool has_register = opcode != CFA_DEF_CFA_OFFSET && opcode != CFA_DEF_CFA_OFFSET_SF;
    bool has_offset = opcode != CFA_DEF_CFA_REGISTER;
    if (cfa->kind == LOCATION_EXPRESSION && !(has_register && has_offset))
        return false;
    uint64_t number = has_register ? cursor_uleb(&machine->code) : cfa->number;
    uint64_t offset = has_offset ? cursor_leb128(&machine->code, is_factored) : (uint64_t)cfa->offset;
    *cfa = locate(machine, LOCATION_REGISTER, number, offset * (is_factored ? machine->fde->data_factor : 1));
    return number < CPU_REGISTERS;
}

// False if the instruction is unknown or out of place.
static bool execute(struct machine *machine)
{
    struct cursor *code = &machine->code;
    uint8_t opcode = cursor_byte(code), operand = opcode & CFA_OPERAND_MASK;
    switch (opcode < CFA_ADVANCE_LOC ? opcode : opcode - operand) {
    case CFA_ADVANCE_LOC:
        machine->address += operand * machine->fde->code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->address +=
            cursor_unsigned(code, 1U << (opcode - CFA_ADVANCE_LOC1)) * machine->fde->code_factor;
        return true;
    case CFA_SET_LOC:
        machine->address = eh_frame_address(machine->image, code, machine->fde->encoding);
        return true;
    case CFA_OFFSET:
        set_register(machine, operand, from_cfa(machine, LOCATION_AT_CFA, cursor_uleb(code)));
        return true;
    case CFA_RESTORE:
        restore_register(machine, operand);
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        return define_cfa(machine, opcode);
    case CFA_DEF_CFA_EXPRESSION:
        machine->row.cfa = take_expression(machine, LOCATION_EXPRESSION);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == REMEMBERED_LIMIT)
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (!machine->remembered_count)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(code);
        return true;
    // The walker strips the signature from every return address, so it need not know which ones have one.
    case CFA_NEGATE_RA_STATE:
    case CFA_NEGATE_RA_STATE_WITH_PC:
    case CFA_NOP:
        return true;
    default:
        return describe_register(machine, opcode);
    }
}

static bool run(struct machine *machine, struct cursor code, uintptr_t address)
{
    machine->code = code;
    while (cursor_has_more(&machine->code) && machine->address <= address)
        if (!execute(machine))
            return false;
    return !machine->code.failed;
}

static struct rule row_at(const struct elf_image *image, const struct fde *fde, uintptr_t address)
{
    struct machine machine = {.image = image, .fde = fde, .address = fde->start};
    for (int column = 0; column < COLUMN_COUNT; column++)
        machine.row.columns[column] =
            (struct location){0, LOCATION_REGISTER, (uint8_t)column_registers[column]};
    machine.row.columns[COLUMN_PC].number = (uint8_t)fde->return_column;
    machine.row.columns[COLUMN_SP] = (struct location){.kind = LOCATION_CFA};

    machine.initial = machine.row;
    bool is_read = fde->return_column < CPU_REGISTERS && run(&machine, fde->initial, address);
    machine.initial = machine.row;
    is_read = is_read && run(&machine, fde->instructions, address);
    struct location pc = machine.row.columns[COLUMN_PC];
    if (!is_read || (pc.kind == LOCATION_REGISTER && pc.number == CPU_PC)) // No frame is its own caller.
        return (struct rule){.kind = RULE_UNREADABLE};
    machine.row.kind = pc.kind == LOCATION_UNDEFINED ? RULE_OUTERMOST
                       : fde->is_signal_frame        ? RULE_SIGNAL_FRAME
                                                     : RULE_CALL;
    return machine.row;
}

bool rule_is_sigreturn(const struct elf_image *image, uintptr_t address)
{
    size_t size = sizeof CPU_SIGRETURN - 1;
    struct cursor code = eh_frame_cursor(image, address);
    return !cursor_take(&code, size).failed && memcmp((const void *)address, CPU_SIGRETURN, size) == 0;
}

struct rule rule_read(const struct elf_image *image, const struct eh_index *own_index, uintptr_t address,
                      bool is_return_address)
{
    // Recognised by its code, since musl's and AArch64's have no table, or one that omits registers.
    if (rule_is_sigreturn(image, address))
        return (struct rule){.kind = RULE_SIGRETURN};
    address -= is_return_address;
    struct fde fde;
    enum eh_result result = eh_frame_find(image, own_index, address, &fde);
    if (result != EH_FOUND)
        return (struct rule){.kind = result == EH_DAMAGED ? RULE_UNREADABLE : RULE_MISSING};
    return row_at(image, &fde, address);
}
