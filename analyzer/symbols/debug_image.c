#include "analyzer/symbols/debug_image.h"

#include "analyzer/util/output_file.h"

#include <endian.h>

struct debug_section debug_section_read(bfd *file, const char *name)
{
    struct debug_section result = {.name = name};
    AUTO_FREE char *old_name = concat(".z", name + 1, NULL); // As the first kind of compression named them.
    asection *section = bfd_get_section_by_name(file, name);
    section = section ? section : bfd_get_section_by_name(file, old_name);
    if (section && bfd_malloc_and_get_section(file, section, &result.bytes) && result.bytes)
        result.size = bfd_section_size(section);
    return result;
}

// Returns the offset at which they were written.
static uint64_t put_padded(const void *bytes, size_t size, FILE *out)
{
    static const char zeros[DEBUG_IMAGE_PADDING + sizeof(uint64_t)];
    uint64_t offset = ftell(out);
    fwrite(bytes, 1, size, out);
    fwrite(zeros, 1, sizeof zeros - size % sizeof(uint64_t), out);
    return offset;
}

char *debug_image_of_sections(const struct debug_section *sections, size_t count, size_t *size)
{
    enum { NAME_TABLE = 1, FIRST_SECTION };
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                     BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
                         .e_type = ET_EXEC,
                         .e_version = EV_CURRENT,
                         .e_ehsize = sizeof header,
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = FIRST_SECTION,
                         .e_shstrndx = NAME_TABLE};
    AUTO_FREE Elf64_Shdr *table = xcalloc(FIRST_SECTION + count, sizeof *table);
    struct output_file image, names;
    FILE *out = output_file_open(&image), *name_stream = output_file_open(&names);
    put_padded(&header, sizeof header, out);
    fputc('\0', name_stream);
    SLICE_EACH (section, sections, count) {
        if (!section->bytes)
            continue;
        table[header.e_shnum++] = (Elf64_Shdr){.sh_name = ftell(name_stream),
                                               .sh_type = SHT_PROGBITS,
                                               .sh_offset = put_padded(section->bytes, section->size, out),
                                               .sh_size = section->size};
        fwrite(section->name, 1, strlen(section->name) + 1, name_stream);
    }
    fflush(name_stream);
    table[NAME_TABLE] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = put_padded(names.bytes, names.size, out), .sh_size = names.size};
    output_file_discard(&names);
    header.e_shoff = put_padded(table, header.e_shnum * sizeof *table, out);
    fclose(out);
    *size = image.size;
    return memcpy(image.bytes, &header, sizeof header);
}

char *debug_image_of_file(bfd *file, const char *suffix, size_t *size)
{
    static const char *const kinds[] = {"info",        "abbrev", "line",   "line_str", "str",
                                        "str_offsets", "addr",   "ranges", "rnglists", "types"};
    struct debug_section sections[ARRAY_SIZE(kinds)];
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        sections[i] = debug_section_read(file, concat(".debug_", kinds[i], suffix, NULL));
    char *image = debug_image_of_sections(sections, ARRAY_SIZE(sections), size);
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        free((char *)sections[i].name);
        free(sections[i].bytes);
    }
    return image;
}
