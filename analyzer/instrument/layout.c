#include "analyzer/instrument/layout.h"
#include "analyzer/util/text.h"

#include <gelf.h>

#define START_MARK "hprof.start."
#define END_MARK "hprof.end."

struct mark {
    size_t section, offset;
};

static bool is_of_interest(const struct source *source, const struct source_line *line)
{
    if (line->kind != LINE_LABEL)
        return line->kind != LINE_OTHER && line->kind != LINE_ASM_END;
    const struct source_name *name = &source->names.items[line->name];
    return name->is_function || name->is_exported || name->is_jumped_to || name->is_address_taken;
}

void layout_write_marked(const struct source *source, FILE *out)
{
    size_t marked = 0;
    for (size_t i = 0; i < source->lines.count; i++) {
        const struct source_line *line = &source->lines.items[i];
        bool is_marked = is_of_interest(source, line);
        if (is_marked)
            fprintf(out, START_MARK "%zu:\n", marked = i);
        fputs(line->text, out);
        fputc('\n', out);
        if ((is_marked && line->kind != LINE_ASM_START) || line->kind == LINE_ASM_END)
            fprintf(out, END_MARK "%zu:\n", marked);
    }
}

static Elf_Scn *section_of_type(Elf *object, unsigned type, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(object, section)) && gelf_getshdr(section, header)->sh_type != type)
        continue;
    return section;
}

// Line N has marks 2N and 2N + 1.
static void read_marks(Elf *object, size_t line_count, struct mark *marks)
{
    GElf_Shdr header = {0};
    Elf_Data *large_indexes = elf_getdata(section_of_type(object, SHT_SYMTAB_SHNDX, &header), NULL);
    Elf_Data *symbols = elf_getdata(section_of_type(object, SHT_SYMTAB, &header), NULL);
    GElf_Sym symbol;
    Elf32_Word large_index;
    for (int i = 0; gelf_getsymshndx(symbols, large_indexes, i, &symbol, &large_index); i++) {
        const char *name = elf_strptr(object, header.sh_link, symbol.st_name) ?: "";
        bool is_end = starts_with(name, END_MARK);
        size_t line =
            is_end || starts_with(name, START_MARK) ? strtoul(strrchr(name, '.') + 1, NULL, 10) : line_count;
        if (line < line_count)
            marks[2 * line + is_end] =
                (struct mark){symbol.st_shndx == SHN_XINDEX ? large_index : symbol.st_shndx, symbol.st_value};
    }
}

static Elf_Data *code_of(Elf *object, size_t index)
{
    Elf_Scn *section = index ? elf_getscn(object, index) : NULL;
    GElf_Shdr header;
    bool is_code = section && gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR;
    return is_code && header.sh_size ? elf_getdata(section, NULL) : NULL;
}

bool layout_read(const struct source *source, int fd, struct layout *out, struct error *err)
{
    elf_version(EV_CURRENT);
    *out =
        (struct layout){xcalloc(source->lines.count, sizeof *out->places), elf_begin(fd, ELF_C_READ, NULL)};
    if (!out->object || gelf_getclass(out->object) != ELFCLASS64)
        return error_set(err, "it is not 64-bit code");
    AUTO_FREE struct mark *marks = xcalloc(2 * source->lines.count, sizeof *marks);
    read_marks(out->object, source->lines.count, marks);
    for (size_t i = 0; i < source->lines.count; i++) {
        struct mark start = marks[2 * i], end = marks[2 * i + 1];
        Elf_Data *code = code_of(out->object, start.section);
        // Inline assembly outside functions may end in another section.
        if (code && code->d_buf && end.section == start.section && start.offset <= end.offset &&
            end.offset <= code->d_size)
            out->places[i] = (struct line_place){start.section, (uint8_t *)code->d_buf + start.offset,
                                                 end.offset - start.offset};
    }
    return true;
}

void layout_free(struct layout *layout)
{
    free(layout->places);
    elf_end(layout->object);
}
