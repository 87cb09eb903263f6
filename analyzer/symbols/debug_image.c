// debug_image.c: libdw reads only ELF, but the DWARF in MinGW's programs is the same. So it is given an ELF
// file that holds nothing else.
#include "analyzer/symbols/debug.h"

#include <endian.h>

static const char names[] =
    "\0.shstrtab\0.debug_info\0.debug_abbrev\0.debug_line\0.debug_line_str\0.debug_str\0"
    ".debug_str_offsets\0.debug_addr\0.debug_ranges\0.debug_rnglists";
enum { SECTION_COUNT = 11 };

struct image_head {
    Elf64_Ehdr file;
    Elf64_Shdr sections[SECTION_COUNT];
    char names[sizeof names];
};

static void start_head(struct image_head *head)
{
    *head = (struct image_head){
        .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                             BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
                 .e_type = ET_EXEC,
                 .e_version = EV_CURRENT,
                 .e_ehsize = sizeof head->file,
                 .e_shoff = offsetof(struct image_head, sections),
                 .e_shentsize = sizeof *head->sections,
                 .e_shnum = 2,
                 .e_shstrndx = 1},
        .sections[1] = {.sh_name = 1,
                        .sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct image_head, names),
                        .sh_size = sizeof names},
    };
    memcpy(head->names, names, sizeof names);
}

char *debug_image(struct module *module, size_t *size)
{
    if (module->info.big_endian != (BYTE_ORDER == BIG_ENDIAN))
        return NULL;
    bfd *file = module->debug_file ? module->debug_file : module->file;
    struct image_head head;
    start_head(&head);
    *size = sizeof head;
    char *image = xmalloc(*size);
    for (const char *name = names + sizeof "\0.shstrtab"; name < names + sizeof names;
         name += strlen(name) + 1) {
        asection *section = bfd_get_section_by_name(file, name);
        AUTO_FREE uint8_t *bytes = NULL;
        if (!section || !bfd_malloc_and_get_section(file, section, &bytes) || !bytes)
            continue;
        head.sections[head.file.e_shnum++] = (Elf64_Shdr){.sh_name = name - names,
                                                          .sh_type = SHT_PROGBITS,
                                                          .sh_offset = *size,
                                                          .sh_size = bfd_section_size(section)};
        image = xrealloc(image, *size + bfd_section_size(section));
        memcpy(image + *size, bytes, bfd_section_size(section));
        *size += bfd_section_size(section);
    }
    memcpy(image, &head, sizeof head);
    return image;
}
