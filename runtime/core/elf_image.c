#include "runtime/core/elf_image.h"
#include "base/sys.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & -alignment;
}

const uint8_t *elf_image_note(const struct elf_image *image, const char *owner, uint32_t type, size_t *size)
{
    size_t owner_size = strlen(owner) + 1;
    for (size_t i = 0; i < image->header_count; i++) {
        const Elf64_Phdr *header = &image->headers[i];
        if (header->p_type != PT_NOTE || !elf_image_segment(image, image->bias + header->p_vaddr))
            continue;
        const uint8_t *notes = (const uint8_t *)(image->bias + header->p_vaddr);
        size_t alignment = header->p_align == 8 ? 8 : 4;
        for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= header->p_filesz;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
            size_t contents = round_up(at + sizeof *note + note->n_namesz, alignment);
            if (contents + note->n_descsz > header->p_filesz)
                break;
            if (note->n_type == type && note->n_namesz == owner_size &&
                !memcmp(note + 1, owner, owner_size)) {
                *size = note->n_descsz;
                return notes + contents;
            }
            at = round_up(contents + note->n_descsz, alignment);
        }
    }
    return NULL;
}

const Elf64_Phdr *elf_image_segment(const struct elf_image *image, uintptr_t address)
{
    for (size_t i = 0; i < image->header_count; i++) {
        const Elf64_Phdr *header = &image->headers[i];
        if (header->p_type == PT_LOAD && header->p_flags & PF_R &&
            address - image->bias - header->p_vaddr < header->p_memsz)
            return header;
    }
    return NULL;
}

const Elf64_Phdr *elf_image_header(const struct elf_image *image, uint32_t type)
{
    for (size_t i = 0; i < image->header_count; i++)
        if (image->headers[i].p_type == type)
            return &image->headers[i];
    return NULL;
}

uintptr_t elf_image_dynamic_value(const struct elf_image *image, int64_t tag)
{
    const Elf64_Phdr *header = elf_image_header(image, PT_DYNAMIC);
    const Elf64_Dyn *entry = header ? (const Elf64_Dyn *)(image->bias + header->p_vaddr) : NULL;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The loader adds the bias to these entries, unless the section is read-only.
const void *elf_image_dynamic_address(const struct elf_image *image, int64_t tag)
{
    uintptr_t value = elf_image_dynamic_value(image, tag);
    uintptr_t address = elf_image_segment(image, value) ? value : value + image->bias;
    return value && elf_image_segment(image, address) ? (const void *)address : NULL;
}

// Only the hash tables tell. GNU's has a Bloom filter, buckets that each hold their first symbol, and a word
// for each hashed symbol whose lowest bit ends its bucket.
static size_t count_dynamic_symbols(const struct elf_image *image)
{
    const uint32_t *classic = elf_image_dynamic_address(image, DT_HASH);
    const uint32_t *gnu = elf_image_dynamic_address(image, DT_GNU_HASH);
    if (classic || !gnu)
        return classic ? classic[1] : 0;
    uint32_t bucket_count = gnu[0], first_hashed = gnu[1], filter_words = gnu[2], last = 0;
    const uint32_t *buckets = gnu + 4 + 2 * (size_t)filter_words, *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < first_hashed)
        return first_hashed;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

struct elf_symbols elf_image_dynamic_symbols(const struct elf_image *image)
{
    struct elf_symbols table = {elf_image_dynamic_address(image, DT_SYMTAB), count_dynamic_symbols(image),
                                elf_image_dynamic_address(image, DT_STRTAB),
                                elf_image_dynamic_value(image, DT_STRSZ)};
    bool is_whole =
        table.symbols && table.strings && table.strings_size && !table.strings[table.strings_size - 1];
    return is_whole ? table : (struct elf_symbols){0};
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

bool elf_file_open(const char *path, struct elf_file *file)
{
    long fd = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    long size = SYS(lseek, fd, 0, SEEK_END);
    long data = size >= (long)sizeof(Elf64_Ehdr) ? SYS(mmap, 0, size, PROT_READ, MAP_PRIVATE, fd, 0) : -1;
    SYS(close, fd);
    if (sys_failed(data))
        return false;
    *file = (struct elf_file){.data = (const uint8_t *)data, .size = (size_t)size};
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)data;
    if (memcmp(header->e_ident, ELFMAG "\2", SELFMAG + 1) == 0 &&
        holds(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))) {
        file->sections = (const Elf64_Shdr *)(file->data + header->e_shoff);
        file->section_count = header->e_shnum;
    }
    return true;
}

void elf_file_close(struct elf_file *file)
{
    SYS(munmap, file->data, file->size);
}

const Elf64_Shdr *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        uint32_t names = ((const Elf64_Ehdr *)file->data)->e_shstrndx;
        const char *found = elf_file_string(file, names, file->sections[i].sh_name);
        if (found && strcmp(found, name) == 0)
            return &file->sections[i];
    }
    return NULL;
}

const void *elf_file_contents(const struct elf_file *file, const Elf64_Shdr *section)
{
    bool stored = section && section->sh_type != SHT_NOBITS;
    return stored && holds(file, section->sh_offset, section->sh_size) ? file->data + section->sh_offset
                                                                       : NULL;
}

const char *elf_file_string(const struct elf_file *file, uint32_t table, uint32_t offset)
{
    const Elf64_Shdr *section = table < file->section_count ? &file->sections[table] : NULL;
    const char *strings = elf_file_contents(file, section);
    return strings && offset < section->sh_size && !strings[section->sh_size - 1] ? strings + offset : NULL;
}

struct elf_symbols elf_file_symbols(const struct elf_file *file)
{
    const Elf64_Shdr *table = elf_file_section(file, ".symtab") ?: elf_file_section(file, ".dynsym");
    const Elf64_Sym *symbols = elf_file_contents(file, table);
    const char *strings = symbols ? elf_file_string(file, table->sh_link, 0) : NULL;
    if (!strings)
        return (struct elf_symbols){0};
    return (struct elf_symbols){symbols, table->sh_size / sizeof *symbols, strings,
                                file->sections[table->sh_link].sh_size};
}
