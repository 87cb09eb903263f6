// The format is in the Linux Standard Base, under "Exception Frames".
#include "runtime/unwind/eh_frame.h"
#include "runtime/core/sort.h"

// DW_EH_PE: the low four bits give a number's form, and the high four what it is relative to.
enum {
    PE_ABSOLUTE = 0x00,
    PE_ULEB128 = 0x01,
    PE_UDATA2 = 0x02,
    PE_UDATA4 = 0x03,
    PE_UDATA8 = 0x04,
    PE_SLEB128 = 0x09,
    PE_SDATA2 = 0x0a,
    PE_SDATA4 = 0x0b,
    PE_SDATA8 = 0x0c,
    PE_FORM_MASK = 0x0f,
    PE_PC_RELATIVE = 0x10,
    PE_DATA_RELATIVE = 0x30,
};

struct cursor eh_frame_cursor(const struct elf_image *image, uintptr_t address)
{
    const Elf64_Phdr *segment = elf_image_segment(image, address);
    uintptr_t end = segment ? image->bias + segment->p_vaddr + segment->p_memsz : address;
    return (struct cursor){address, end, !segment};
}

static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & PE_FORM_MASK) {
    case PE_ULEB128:
        return cursor_uleb(cursor);
    case PE_SLEB128:
        return cursor_sleb(cursor);
    case PE_UDATA2:
        return cursor_unsigned(cursor, 2);
    case PE_SDATA2:
        return cursor_signed(cursor, 2);
    case PE_UDATA4:
        return cursor_unsigned(cursor, 4);
    case PE_SDATA4:
        return cursor_signed(cursor, 4);
    case PE_ABSOLUTE:
    case PE_UDATA8:
    case PE_SDATA8:
        return cursor_unsigned(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

uintptr_t eh_frame_address(const struct elf_image *image, struct cursor *cursor, uint8_t encoding)
{
    int relation = encoding & ~PE_FORM_MASK;
    uintptr_t base = relation == PE_PC_RELATIVE ? cursor->at : image->bias;
    cursor->failed |= relation != PE_PC_RELATIVE && relation != PE_ABSOLUTE;
    return base + read_number(cursor, encoding);
}

// Moves past one CIE or FDE, and returns what follows its length. That is empty for the table's terminator.
static struct cursor take_entry(struct cursor *table)
{
    uint64_t length = cursor_unsigned(table, 4);
    return cursor_take(table, length == UINT32_MAX ? cursor_unsigned(table, 8) : length);
}

// Each letter after the "z" of a CIE's augmentation string says what comes next in `data`.
static bool read_augmentation(struct cursor letters, struct cursor data, struct fde *fde)
{
    for (uint8_t letter; (letter = cursor_byte(&letters));) {
        if (letter == 'R')
            fde->encoding = cursor_byte(&data);
        else if (letter == 'S')
            fde->is_signal_frame = true;
        else if (letter == 'L') // The encoding of exception tables.
            cursor_byte(&data);
        else if (letter == 'P') // The personality routine.
            read_number(&data, cursor_byte(&data));
        else if (letter != 'B' && letter != 'G') // AArch64's second signing key, and tagged stacks.
            return false;
    }
    return !data.failed;
}

static bool read_cie(struct cursor table, struct fde *fde, bool *is_augmented)
{
    struct cursor cie = take_entry(&table);
    uint64_t id = cursor_unsigned(&cie, 4);
    uint8_t version = cursor_byte(&cie);
    struct cursor letters = cie;
    while (cursor_byte(&cie))
        continue;
    *fde = (struct fde){.encoding = PE_ABSOLUTE};
    fde->code_factor = cursor_uleb(&cie);
    fde->data_factor = cursor_sleb(&cie);
    fde->return_column = version == 1 ? cursor_byte(&cie) : cursor_uleb(&cie);
    uint8_t first_letter = cursor_byte(&letters);
    *is_augmented = first_letter == 'z';
    if (*is_augmented ? !read_augmentation(letters, cursor_take(&cie, cursor_uleb(&cie)), fde) : first_letter)
        return false;
    fde->initial = cie;
    return !cie.failed && id == 0 && (version == 1 || version == 3);
}

// False if the entry is a CIE, or is damaged.
static bool read_fde(const struct elf_image *image, struct cursor entry, struct fde *fde)
{
    uintptr_t here = entry.at, back_to_cie = cursor_unsigned(&entry, 4);
    bool is_augmented;
    if (!back_to_cie || !read_cie(eh_frame_cursor(image, here - back_to_cie), fde, &is_augmented))
        return false;
    fde->start = eh_frame_address(image, &entry, fde->encoding);
    fde->size = read_number(&entry, fde->encoding);
    if (is_augmented)
        cursor_take(&entry, cursor_uleb(&entry));
    fde->instructions = entry;
    return !entry.failed;
}

static enum eh_result search_index(const struct elf_image *image, const struct eh_index *index,
                                   uintptr_t address, struct fde *fde)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index->pairs[middle].function <= (intptr_t)(address - index->base))
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return EH_NOT_COVERED;
    struct cursor table = eh_frame_cursor(image, index->base + (uintptr_t)index->pairs[low - 1].fde);
    if (!read_fde(image, take_entry(&table), fde))
        return EH_DAMAGED;
    return address - fde->start < fde->size ? EH_FOUND : EH_NOT_COVERED;
}

static enum eh_result search_every_entry(const struct elf_image *image, struct cursor table,
                                         uintptr_t address, struct fde *fde)
{
    for (struct cursor entry = take_entry(&table); cursor_has_more(&entry); entry = take_entry(&table))
        if (read_fde(image, entry, fde) && address - fde->start < fde->size)
            return EH_FOUND;
    return EH_NOT_COVERED;
}

enum eh_result eh_frame_find(const struct elf_image *image, const struct eh_index *own_index,
                             uintptr_t address, struct fde *fde)
{
    const Elf64_Phdr *segment = elf_image_header(image, PT_GNU_EH_FRAME);
    if (!segment)
        return own_index ? search_index(image, own_index, address, fde) : EH_NOT_COVERED;
    struct eh_index index = {.base = image->bias + segment->p_vaddr};
    struct cursor header = eh_frame_cursor(image, index.base);
    uint8_t version = cursor_byte(&header), table_encoding = cursor_byte(&header);
    uint8_t count_encoding = cursor_byte(&header), pair_encoding = cursor_byte(&header);
    uintptr_t table = eh_frame_address(image, &header, table_encoding);
    if (header.failed || version != 1)
        return EH_DAMAGED;
    // A linker that meets an entry that it cannot parse leaves out the pairs.
    if (pair_encoding != (PE_DATA_RELATIVE | PE_SDATA4))
        return search_every_entry(image, eh_frame_cursor(image, table), address, fde);
    index.count = read_number(&header, count_encoding);
    index.pairs = (const struct eh_pair *)header.at;
    if (header.failed || index.count > (header.end - header.at) / sizeof *index.pairs)
        return EH_DAMAGED;
    return search_index(image, &index, address, fde);
}

static struct eh_index index_table(const struct elf_image *image, struct cursor table, struct buffer *storage)
{
    // A pair is sorted as one word, function first. Flipping its sign bit makes unsigned order the signed
    // one.
    const uint64_t sign = UINT64_C(1) << 63;
    uintptr_t base = table.at;
    while (cursor_has_more(&table)) {
        uint32_t offset = (uint32_t)(table.at - base);
        struct fde fde;
        if (read_fde(image, take_entry(&table), &fde) && fde.size)
            buffer_append(storage, &(uint64_t){((fde.start - base) << 32 | offset) ^ sign}, sizeof(uint64_t));
    }
    uint64_t *words = (uint64_t *)storage->data;
    struct eh_pair *pairs = (struct eh_pair *)words;
    size_t count = storage->size / sizeof *words;
    sort_words(words, count);
    for (size_t i = 0; i < count; i++)
        pairs[i] = (struct eh_pair){(int32_t)((words[i] ^ sign) >> 32), (int32_t)words[i]};
    return (struct eh_index){base, pairs, count};
}

struct eh_index eh_frame_make_index(const char *path, const struct elf_image *image, struct buffer *storage)
{
    struct eh_index index = {0};
    struct elf_file file;
    if (!elf_file_open(path, &file))
        return index;
    const Elf64_Shdr *section = elf_file_section(&file, ".eh_frame");
    if (section) {
        struct cursor segment = eh_frame_cursor(image, image->bias + section->sh_addr);
        index = index_table(image, cursor_take(&segment, section->sh_size), storage);
    }
    elf_file_close(&file);
    return index;
}
