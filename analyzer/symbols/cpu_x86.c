// cpu_x86.c: the lengths of x86 instructions, and the targets of their calls and jumps.
#include "analyzer/symbols/cpu.h"

#include <string.h>

// What follows each opcode, sixteen to a row.
//   .  nothing     p  it is a prefix     m  ModRM            b  imm8         w  imm16        e  imm16, imm8
//   z  imm16/32    v  imm16/32/64        B  ModRM, imm8      Z  ModRM, imm16/32              a  an address
//   f  a far pointer                     t  ModRM, and an immediate if it is TEST            x  an escape
// clang-format off
static const char one_byte[] =
    "mmmmbz..mmmmbz.x" "mmmmbz..mmmmbz.." "mmmmbzp.mmmmbzp." "mmmmbzp.mmmmbzp."
    "................" "................" "..mmppppzZbB...." "bbbbbbbbbbbbbbbb"
    "BZBBmmmmmmmmmmmm" "..........f....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.mmBZe.w..b.." "mmmmbb..mmmmmmmm" "bbbbbbbbzzfb...." "p.pp..tt......mm";
static const char after_0f[] =
    "mmmm.........m.B" "mmmmmmmmmmmmmmmm" "mmmm....mmmmmmmm" "........x.x....."
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mBm.....mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

enum { LONGEST = 15, MAP_PLAIN = 0, MAP_0F = 1, MAP_0F38 = 2, MAP_0F3A = 3 };

struct parse {
    uint8_t bytes[2 * LONGEST + 2]; // Padded with zeros, so that no read needs a check.
    unsigned at;
    bool is_64, short_operand, short_address, wide;
    unsigned map;
    uint8_t opcode, modrm;
};

static void read_prefixes(struct parse *parse)
{
    for (; parse->at < LONGEST; parse->at++) {
        uint8_t byte = parse->bytes[parse->at];
        bool is_rex = parse->is_64 && (byte & 0xf0) == 0x40;
        if (!is_rex && one_byte[byte] != 'p')
            return;
        parse->wide = is_rex && (byte & 8);
        parse->short_operand |= byte == 0x66;
        parse->short_address |= byte == 0x67;
    }
}

// Returns the letter that says what follows.
static char read_opcode(struct parse *parse)
{
    const uint8_t *next = parse->bytes + parse->at;
    bool may_be_vex = parse->is_64 || next[1] >= 0xc0;
    if (next[0] == 0x0f) {
        parse->map = next[1] == 0x38 ? MAP_0F38 : next[1] == 0x3a ? MAP_0F3A : MAP_0F;
        parse->at += parse->map == MAP_0F ? 1 : 2;
    } else if (may_be_vex && next[0] == 0xc5) {
        parse->map = MAP_0F;
        parse->at += 2;
    } else if (may_be_vex && (next[0] == 0xc4 || next[0] == 0x62)) {
        parse->map = next[1] & 7 ? next[1] & 7 : MAP_0F38;
        parse->at += next[0] == 0xc4 ? 3 : 4;
    }
    parse->opcode = parse->bytes[parse->at++];
    if (parse->map <= MAP_0F)
        return (parse->map == MAP_0F ? after_0f : one_byte)[parse->opcode];
    return parse->map == MAP_0F3A ? 'B' : 'm';
}

static void read_modrm(struct parse *parse)
{
    parse->modrm = parse->bytes[parse->at++];
    unsigned mod = parse->modrm >> 6, base = parse->modrm & 7;
    if (mod == 3)
        return;
    if (parse->short_address && !parse->is_64) {
        parse->at += mod == 0 && base == 6 ? 2 : mod;
        return;
    }
    if (base == 4)
        base = parse->bytes[parse->at++] & 7;
    parse->at += mod == 2 || (mod == 0 && base == 5) ? 4 : mod;
}

static unsigned immediate_size(const struct parse *parse, char form)
{
    unsigned full = parse->short_operand && !parse->wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
    case 'Z':
        return full;
    case 'v':
        return parse->wide ? 8 : full;
    case 'a':
        return (parse->is_64 ? 8 : 4) >> parse->short_address;
    case 'f':
        return full + 2;
    case 't':
        return (parse->modrm & 0x30) ? 0 : parse->opcode == 0xf6 ? 1 : full;
    default:
        return 0;
    }
}

// The address that a ModRM operand names, if the instruction alone tells it.
static bool fixed_operand(const struct parse *parse, uint64_t got, uint64_t next, uint64_t *address)
{
    bool absolute = (parse->modrm & 0xc7) == 0x05;
    bool from_got = !parse->is_64 && got && parse->modrm >> 6 == 2 && (parse->modrm & 7) != 4;
    if (parse->short_address || (!absolute && !from_got))
        return false;
    uint64_t base = from_got ? got : parse->is_64 ? next : 0;
    *address = base + sign_extend(little_endian(parse->bytes + parse->at - 4, 4), 32);
    return true;
}

static struct instruction classify(const struct parse *parse, uint64_t got, uint64_t next)
{
    struct instruction result = {.size = parse->at};
    unsigned opcode = parse->map << 8 | parse->opcode, extension = parse->modrm >> 3 & 7;
    if ((opcode == 0xe8 || opcode == 0xe9 || opcode >> 4 == 0x18) && (parse->wide || !parse->short_operand)) {
        result.kind = opcode == 0xe8 ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
        result.target = next + sign_extend(little_endian(parse->bytes + parse->at - 4, 4), 32);
    } else if (opcode == 0xeb || opcode >> 4 == 0x7) {
        result.kind = INSTRUCTION_JUMP;
        result.target = next + sign_extend(parse->bytes[parse->at - 1], 8);
    } else if (opcode == 0xff && (extension == 2 || extension == 4) &&
               fixed_operand(parse, got, next, &result.target)) {
        result.kind = extension == 2 ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
        result.through_slot = true;
    } else if (opcode == 0xff && extension == 4) {
        result.is_pointer_jump = true;
    } else if (opcode == 0x8d && fixed_operand(parse, got, next, &result.target)) {
        result.kind = INSTRUCTION_ADDRESS;
    }
    if (!parse->is_64)
        result.target &= UINT32_MAX;
    return result;
}

static struct instruction decode(bool is_64, uint64_t got, const uint8_t *bytes, size_t size,
                                 uint64_t address)
{
    struct parse parse = {.is_64 = is_64};
    memcpy(parse.bytes, bytes, size < LONGEST ? size : LONGEST);
    read_prefixes(&parse);
    char form = read_opcode(&parse);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        read_modrm(&parse);
    parse.at += immediate_size(&parse, form);
    if (parse.at > size || parse.at > LONGEST)
        return (struct instruction){.size = 1};
    return classify(&parse, got, address + parse.at);
}

struct instruction decode_x86_64(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address)
{
    return decode(true, decoder->got, bytes, size, address);
}

struct instruction decode_i386(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address)
{
    return decode(false, decoder->got, bytes, size, address);
}
