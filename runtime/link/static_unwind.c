// A private copy of libunwind. A static program usually has no index of its unwind tables.
#include "base/buffer.h"
#include "runtime/sort.h"
#include "runtime/unwind/library.h"

#include <string.h>

// Flipping the sign bit makes offsets sort as the signed numbers that they are.
#define SIGN UINT32_C(0x80000000)

// A record is a length, then 0 or the way back to its common part, then the function's relative address.
static void list_functions(const uint8_t *table, size_t size, struct buffer *pairs)
{
    uint32_t words[3];
    for (size_t at = 0; at + sizeof words <= size; at += sizeof words[0] + words[0]) {
        memcpy(words, table + at, sizeof words);
        uint32_t function = (uint32_t)at + 2 * sizeof words[0] + words[2];
        if (words[0] && words[1] && words[2])
            buffer_append(pairs, &(uint64_t){(uint64_t)(function ^ SIGN) << 32 | at}, sizeof(uint64_t));
    }
}

static void make_index(const struct elf_image *image, struct unwind_index *index)
{
    struct elf_file file;
    if (!elf_file_open("/proc/self/exe", &file))
        return;
    const Elf64_Shdr *section = elf_file_section(&file, ".eh_frame");
    if (section && elf_image_segment(image, image->bias + section->sh_addr)) {
        struct buffer list = {0};
        index->base = image->bias + section->sh_addr;
        list_functions((const uint8_t *)index->base, section->sh_size, &list);
        uint64_t *pairs = (uint64_t *)list.data;
        index->pairs = (uintptr_t)pairs;
        index->count = list.size / sizeof *pairs;
        sort_words(pairs, index->count);
        for (size_t i = 0; i < index->count; i++)
            pairs[i] = (pairs[i] << 32 | pairs[i] >> 32) ^ SIGN;
    }
    elf_file_close(&file);
}

bool unwind_library_load(struct unwind_library *library, struct unwind_index *executable)
{
#define TAKE(member, function) .member = function,
    *library = (struct unwind_library){UNWIND_FUNCTIONS(TAKE)};
    const struct elf_image *image = &modules_executable()->image;
    if (elf_image_header(image, PT_GNU_EH_FRAME))
        return true;
    make_index(image, executable);
    return executable->count;
}
