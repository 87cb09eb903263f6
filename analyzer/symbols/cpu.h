// cpu.h: decodes as much of an instruction as following calls needs.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_kind {
    INSTRUCTION_OTHER,
    INSTRUCTION_CALL,
    INSTRUCTION_JUMP,    // Conditional ones too.
    INSTRUCTION_ADDRESS, // Puts `target` in a register.
};

struct instruction {
    unsigned size; // Never 0, even for bytes that are no instruction.
    enum instruction_kind kind;
    uint64_t target;
    bool through_slot;    // `target` is where the destination is stored.
    bool is_pointer_jump; // To a place that the instruction does not tell. Only on x86 and AArch64.
};

// Carries from one instruction to the next what is known of the registers. Start with the rest zeroed.
struct decoder {
    struct instruction (*decode)(struct decoder *decoder, const uint8_t *bytes, size_t size,
                                 uint64_t address);
    uint64_t got; // The base that i386 code keeps in a register.
    uint64_t values[32];
    uint32_t known, loaded; // A bit for each register: it holds its value, or what is stored there.
};

struct instruction decode_x86_64(struct decoder *decoder, const uint8_t *bytes, size_t size,
                                 uint64_t address);
struct instruction decode_i386(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address);
struct instruction decode_aarch64(struct decoder *decoder, const uint8_t *bytes, size_t size,
                                  uint64_t address);
struct instruction decode_arm(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address);
struct instruction decode_thumb(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address);

static inline uint32_t little_endian(const uint8_t *bytes, unsigned size)
{
    uint32_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

// The low `bits` bits as a signed number, in the form that adds to an address.
static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}
