// cpu_arm.c: the calls, jumps and PLT stubs of AArch64, ARM and Thumb code.
#include "analyzer/symbols/cpu.h"

static struct instruction branch(unsigned size, bool is_call, uint64_t target)
{
    return (struct instruction){size, is_call ? INSTRUCTION_CALL : INSTRUCTION_JUMP, .target = target};
}

static void set_register(struct decoder *decoder, unsigned number, uint64_t value, bool loaded)
{
    uint32_t bit = UINT32_C(1) << number;
    decoder->values[number] = value;
    decoder->known = loaded ? decoder->known & ~bit : decoder->known | bit;
    decoder->loaded = loaded ? decoder->loaded | bit : decoder->loaded & ~bit;
}

// An address takes two instructions: ADRP for its page, then ADD or LDR for the rest.
static struct instruction follow_aarch64_address(struct decoder *decoder, uint32_t word, uint64_t address)
{
    unsigned to = word & 31, from = word >> 5 & 31;
    uint64_t immediate = word >> 10 & 0xfff;
    bool from_known = decoder->known >> from & 1;
    if ((word & 0x9f000000) == 0x90000000) {
        uint64_t pages = sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
        set_register(decoder, to, (address & ~UINT64_C(0xfff)) + (pages << 12), false);
    } else if ((word & 0xffc00000) == 0xf9400000 && from_known) {
        set_register(decoder, to, decoder->values[from] + 8 * immediate, true);
    } else if ((word & 0xffc00000) == 0x91000000 && from_known) {
        return (struct instruction){4, INSTRUCTION_ADDRESS, .target = decoder->values[from] + immediate};
    } else if ((word & 0xffdffc1f) == 0xd61f0000 && (decoder->loaded >> from & 1)) { // BR, BLR
        struct instruction result = branch(4, word >> 21 & 1, decoder->values[from]);
        result.through_slot = true;
        decoder->known = decoder->loaded = 0;
        return result;
    } else {
        // Most instructions write the register that their low bits name. Forgetting too much is harmless.
        decoder->known &= ~(UINT32_C(1) << to);
        decoder->loaded &= ~(UINT32_C(1) << to);
    }
    return (struct instruction){.size = 4, .is_pointer_jump = (word & 0xfffffc1f) == 0xd61f0000}; // BR
}

struct instruction decode_aarch64(struct decoder *decoder, const uint8_t *bytes, size_t size,
                                  uint64_t address)
{
    if (size < 4)
        return (struct instruction){.size = 4};
    uint32_t word = little_endian(bytes, 4);
    if ((word & 0x7c000000) == 0x14000000 ||
        (word & 0xfffffc1f) == 0xd65f0000) // The next one is reached another way.
        decoder->known = decoder->loaded = 0;
    if ((word & 0x7c000000) == 0x14000000) // B, BL
        return branch(4, word >> 31, address + 4 * sign_extend(word, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) // B.cond, CBZ, CBNZ
        return branch(4, false, address + 4 * sign_extend(word >> 5, 19));
    return follow_aarch64_address(decoder, word, address);
}

static uint32_t rotated_immediate(uint32_t word)
{
    unsigned rotation = (word >> 8 & 15) * 2;
    return (word & 0xff) >> rotation | (word & 0xff) << (-rotation & 31);
}

struct instruction decode_arm(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address)
{
    enum { IP = 12 };
    uint32_t word = size >= 4 ? little_endian(bytes, 4) : 0;
    uint64_t pc = address + 8;
    if ((word & 0x0e000000) == 0x0a000000) { // B, BL, and BLX, whose link bit is half a word's offset
        bool exchanges = word >> 28 == 15, link = word >> 24 & 1;
        return branch(4, exchanges || link,
                      (uint32_t)(pc + 4 * sign_extend(word, 24) + (exchanges && link ? 2 : 0)));
    }
    // A PLT stub: ADD ip, pc, #a; ADD ip, ip, #b; LDR pc, [ip, #c]!
    if ((word & 0xfffff000) == 0xe28fc000)
        decoder->values[IP] = pc + rotated_immediate(word);
    else if ((word & 0xfffff000) == 0xe28cc000)
        decoder->values[IP] += rotated_immediate(word);
    else if ((word & 0xfffff000) == 0xe5bcf000)
        return (struct instruction){4, INSTRUCTION_JUMP, (uint32_t)(decoder->values[IP] + (word & 0xfff)),
                                    true, false};
    return (struct instruction){.size = 4};
}

static struct instruction decode_wide_thumb(uint32_t first, uint32_t second, uint64_t pc)
{
    if (first >> 11 != 0x1e || !(second & 0x8000))
        return (struct instruction){.size = 4};
    uint32_t sign = first >> 10 & 1, j1 = second >> 13 & 1, j2 = second >> 11 & 1,
             low = (second & 0x7ff) << 1;
    if (second & 0x5000) { // B.W, BL, and BLX, which goes to whole words
        uint32_t offset =
            sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 | (first & 0x3ff) << 12 | low;
        uint64_t base = second & 0x1000 ? pc : pc & ~UINT64_C(3);
        return branch(4, second & 0x4000, (uint32_t)(base + sign_extend(offset, 25)));
    }
    if ((first >> 7 & 7) == 7) // No condition, but a system instruction.
        return (struct instruction){.size = 4};
    return branch(
        4, false,
        (uint32_t)(pc + sign_extend(sign << 20 | j2 << 19 | j1 << 18 | (first & 0x3f) << 12 | low, 21)));
}

struct instruction decode_thumb(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address)
{
    (void)decoder;
    uint32_t first = size >= 2 ? little_endian(bytes, 2) : 0;
    uint64_t pc = address + 4;
    if (first >> 11 >= 0x1d && size >= 4)
        return decode_wide_thumb(first, little_endian(bytes + 2, 2), pc);
    if (first >> 11 == 0x1c) // B
        return branch(2, false, (uint32_t)(pc + 2 * sign_extend(first, 11)));
    return (struct instruction){.size = 2};
}
