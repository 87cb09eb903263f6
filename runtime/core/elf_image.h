// elf_image.h: the little of ELF that the runtime reads, from memory and from files. Signal-safe.
#pragma once
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An object's program headers, and what to add to the addresses in them.
struct elf_image {
    const Elf64_Phdr *headers;
    size_t header_count;
    uintptr_t bias;
};

// The contents of a note, or NULL.
const uint8_t *elf_image_note(const struct elf_image *image, const char *owner, uint32_t type, size_t *size);
// The loaded, readable segment that holds a run-time address, or NULL.
const Elf64_Phdr *elf_image_segment(const struct elf_image *image, uintptr_t address);
const Elf64_Phdr *elf_image_header(const struct elf_image *image, uint32_t type);

// A table of symbols, and the strings that their names point into. The last string ends in NUL.
struct elf_symbols {
    const Elf64_Sym *symbols;
    size_t count;
    const char *strings;
    size_t strings_size;
};

// An entry of a loaded object's dynamic section, or 0: as a number, and as an address inside the object.
uintptr_t elf_image_dynamic_value(const struct elf_image *image, int64_t tag);
const void *elf_image_dynamic_address(const struct elf_image *image, int64_t tag);
// What a loaded object imports and exports. Empty if it cannot be found.
struct elf_symbols elf_image_dynamic_symbols(const struct elf_image *image);

// A file mapped for reading. It need not be well formed.
struct elf_file {
    const uint8_t *data;
    size_t size;
    const Elf64_Shdr *sections;
    size_t section_count;
};

// Uses a descriptor for a moment; see descriptors.h.
bool elf_file_open(const char *path, struct elf_file *file);
void elf_file_close(struct elf_file *file);
const Elf64_Shdr *elf_file_section(const struct elf_file *file, const char *name);
// NULL unless the whole section lies in the file.
const void *elf_file_contents(const struct elf_file *file, const Elf64_Shdr *section);
// Those of .symtab, or else of .dynsym. Empty if there are none.
struct elf_symbols elf_file_symbols(const struct elf_file *file);
// NULL unless the string, with its NUL, lies in that table.
const char *elf_file_string(const struct elf_file *file, uint32_t table, uint32_t offset);
