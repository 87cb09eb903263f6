// index.c: an index of the unwind tables, for a program whose linker made none.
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

struct unwind_index unwind_index_make(const char *path, const struct elf_image *image, struct buffer *list)
{
    struct unwind_index index = {0};
    struct elf_file file;
    if (!elf_file_open(path, &file))
        return index;
    const Elf64_Shdr *section = elf_file_section(&file, ".eh_frame");
    const Elf64_Phdr *segment = section ? elf_image_segment(image, image->bias + section->sh_addr) : NULL;
    if (segment && section->sh_size <= segment->p_vaddr + segment->p_memsz - section->sh_addr) {
        index.base = image->bias + section->sh_addr;
        list_functions((const uint8_t *)index.base, section->sh_size, list);
        uint64_t *pairs = (uint64_t *)list->data;
        index.pairs = (uintptr_t)pairs;
        index.count = list->size / sizeof *pairs;
        sort_words(pairs, index.count);
        for (size_t i = 0; i < index.count; i++)
            pairs[i] = (pairs[i] << 32 | pairs[i] >> 32) ^ SIGN;
    }
    elf_file_close(&file);
    return index;
}
