// module.c: opens a module and finds out what kind of file it is.
#include "analyzer/symbols/debug.h"
#include "analyzer/symbols/debug_image.h"
#include "analyzer/symbols/names.h"
#include "analyzer/util/text.h"
#include "gmon/file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

// libbfd would print its complaints about odd debug information in the middle of a report.
static void ignore_complaint(const char *format, va_list values)
{
    (void)format;
    (void)values;
}

static void start_libraries(void)
{
    bfd_init();
    bfd_set_error_handler(ignore_complaint);
    bfd_set_error_program_name("hprof"); // What it finds while recognising a file, it prints regardless.
    elf_version(EV_CURRENT);
}

// The result does not need the descriptor. NULL if the file is not ELF.
static Elf *map_elf(int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

static bool explain_format(int fd, const char *path, struct error *err)
{
    char head[8] = "";
    ssize_t size = pread(fd, head, sizeof head - 1, 0);
    if (size == 0)
        return error_set(err, "%s: the file is empty; build the program again", path);
    if (starts_with(head, "gmon"))
        return error_set(err,
                         "%s: this is a profile, not a program; name the program first: hprof PROGRAM %s",
                         path, path);
    if (starts_with(head, "#!"))
        return error_set(err, "%s: this is a script; name the compiled program that it runs", path);
    if (starts_with(head, "!<arch>"))
        return error_set(err, "%s: this is a static library; name the program that it was linked into", path);
    if (starts_with(head, ELFMAG))
        return error_set(err, "%s: the program is damaged or cut short; build or copy it again", path);
    if (starts_with(head, "MZ"))
        return error_set(err,
                         "%s: a Windows program that is damaged, or that this libbfd cannot read; "
                         "copy it again, or build hprof with a libbfd for all targets",
                         path);
    return error_set(
        err, "%s: not in executable format; name the compiled program, as in: hprof ./prog gmon.out", path);
}

// A libbfd for many targets may know several that fit, such as one CPU under several systems.
static bool recognise(bfd **file, const char *path)
{
    AUTO_FREE char **matching = NULL;
    (*file)->flags |= BFD_DECOMPRESS;
    if (bfd_check_format_matches(*file, bfd_object, &matching))
        return true;
    if (bfd_get_error() != bfd_error_file_ambiguously_recognized || !matching)
        return false;
    bfd *chosen = bfd_openr(path, matching[0]);
    if (!chosen)
        return false;
    bfd_close(*file);
    *file = chosen;
    chosen->flags |= BFD_DECOMPRESS;
    return bfd_check_format(chosen, bfd_object);
}

bfd *object_file_open(const char *path)
{
    struct stat status;
    bfd *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? bfd_openr(path, NULL) : NULL;
    if (!file || recognise(&file, path))
        return file;
    bfd_close(file);
    return NULL;
}

static int compare_sections(const void *a, const void *b)
{
    return COMPARE(((const struct code_section *)a)->start, ((const struct code_section *)b)->start);
}

static void find_code(struct module *module)
{
    struct module_info *info = &module->info;
    for (asection *section = module->file->sections; section; section = section->next) {
        uint64_t start = bfd_section_vma(section), end = start + bfd_section_size(section);
        if (strcmp(bfd_section_name(section), ".text") == 0 && info->text_end == 0) {
            info->text_start = start;
            info->text_end = end;
        }
        if ((section->flags & SEC_CODE) && (section->flags & SEC_ALLOC) && start < end) {
            ARRAY_PUSH(module->sections, (struct code_section){start, end, section, NULL});
            info->code_end = MAX(info->code_end, end);
        }
    }
    ARRAY_SORT(module->sections, compare_sections);
    info->code_start = module->sections.count ? module->sections.items[0].start : 0;
}

struct code_section *module_section_at(const struct module *module, uint64_t address)
{
    size_t count = COUNT_UP_TO(module->sections, address);
    return count && address < module->sections.items[count - 1].end ? &module->sections.items[count - 1]
                                                                    : NULL;
}

static bool has_pie_flag(Elf *elf)
{
    Elf_Data *data = elf_getdata(elf_section_of_type(elf, SHT_DYNAMIC), NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_FLAGS_1)
            return entry.d_un.d_val & DF_1_PIE;
    return false;
}

static void describe_elf(struct module *module, const GElf_Ehdr *header)
{
    struct module_info *info = &module->info;
    bool has_interpreter = bfd_get_section_by_name(module->file, ".interp");
    info->is_elf = true;
    info->pointer_size = header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    info->cpu = header->e_machine == EM_X86_64                     ? MODULE_CPU_X86_64
                : header->e_machine == EM_386                      ? MODULE_CPU_I386
                : header->e_machine == EM_AARCH64                  ? MODULE_CPU_AARCH64
                : header->e_machine == EM_ARM && !info->big_endian ? MODULE_CPU_ARM
                                                                   : MODULE_CPU_OTHER;
    // Older linkers set no flag, and the C library has an interpreter too.
    info->is_pie = header->e_type == ET_DYN &&
                   (has_pie_flag(module->elf) || (has_interpreter && !strstr(lbasename(info->path), ".so")));
    info->is_program = header->e_type == ET_EXEC || info->is_pie;
    info->is_object = header->e_type == ET_REL;
    info->is_static = info->is_program && !has_interpreter;
}

static void describe_other_format(struct module *module)
{
    struct module_info *info = &module->info;
    info->pointer_size = bfd_arch_bits_per_address(module->file) > 32 ? 8 : 4;
    if (bfd_get_arch(module->file) == bfd_arch_i386)
        info->cpu = info->pointer_size == 8 ? MODULE_CPU_X86_64 : MODULE_CPU_I386;
    info->is_program = module->file->flags & EXEC_P;
    info->is_object = !(module->file->flags & (EXEC_P | DYNAMIC));
}

static bool has_dwarf(bfd *file)
{
    return bfd_get_section_by_name(file, ".debug_info") || bfd_get_section_by_name(file, ".zdebug_info");
}

// libbfd checks the build id or the CRC of what it finds.
static void find_debug_file(struct module *module)
{
    static const char folder[] = "/usr/lib/debug";
    AUTO_FREE char *path = bfd_follow_build_id_debuglink(module->file, folder);
    if (!path)
        path = bfd_follow_gnu_debuglink(module->file, folder);
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    module->debug_file = fd >= 0 ? object_file_open(path) : NULL;
    if (module->debug_file) {
        module->debug_elf = map_elf(fd);
        return;
    }
    struct debug_section link = debug_section_read(module->file, ".gnu_debuglink");
    if (link.bytes)
        module->missing_debug_file = pool_take(&module->strings, xstrndup((char *)link.bytes, link.size));
    free(link.bytes);
}

static bool mentions(struct module *module, const char *name)
{
    return table_imports(module, name) || module_symbol_named(module, name);
}

// A program that holds a hook need not call it, so there the code has to say.
static bool uses_hook(struct module *module, bool (*is_hook)(const char *name))
{
    static const char *const hooks[] = {"mcount",
                                        ".mcount",
                                        "_mcount",
                                        "__mcount",
                                        "__fentry__",
                                        "__gnu_mcount_nc",
                                        "__cyg_profile_func_enter"};
    bool defined = false;
    for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
        if (is_hook(hooks[i]) && table_imports(module, hooks[i]))
            return true;
        defined |= is_hook(hooks[i]) && module_symbol_named(module, hooks[i]);
    }
    if (!defined || !module->info.is_program)
        return false;
    return module->info.cpu == MODULE_CPU_OTHER || code_calls_any(module, is_hook);
}

static enum name_language language_of(struct module *module)
{
    if (mentions(module, "runtime.goexit") || mentions(module, "runtime.goexit.abi0"))
        return NAME_VERBATIM;
    if (mentions(module, "adainit") || mentions(module, "__gnat_raise_exception"))
        return NAME_ADA;
    bool is_fortran = mentions(module, "MAIN__") || mentions(module, "_gfortran_set_args") ||
                      table_imports(module, "_gfortran_st_write");
    return is_fortran ? NAME_FORTRAN : NAME_C;
}

static void describe_contents(struct module *module)
{
    struct module_info *info = &module->info;
    info->has_runtime = bfd_get_section_by_name(module->file, ".hprof");
    info->uses_asan = mentions(module, "__asan_init");
    info->calls_mcount = uses_hook(module, name_is_mcount);
    info->calls_cyg_hooks = uses_hook(module, is_cyg_hook_name);
    info->has_blocks = bfd_get_section_by_name(module->file, BLOCK_RECORDS_SECTION);
    info->starts_profiling =
        info->is_program && (mentions(module, "__monstartup") || mentions(module, "monstartup") ||
                             mentions(module, "_monstartup"));
    // Whoever compiles a library for profiling wants to see into it, wherever it is installed.
    info->is_system = !info->is_program && !info->calls_mcount && !info->calls_cyg_hooks &&
                      !info->has_blocks && path_is_system_library(info->path);
    module->language = language_of(module);
}

static struct module *describe(bfd *file, int fd, const char *path)
{
    struct module *module = xcalloc(1, sizeof *module);
    struct module_info *info = &module->info;
    module->file = file;
    module->elf = map_elf(fd);
    info->path = pool_copy(&module->strings, path);
    info->big_endian = bfd_big_endian(file);
    info->symbol_prefix = bfd_get_symbol_leading_char(file);
    if (file->build_id) {
        info->build_id = file->build_id->data;
        info->build_id_size = file->build_id->size;
    }
    GElf_Ehdr header;
    if (gelf_getehdr(module->elf, &header))
        describe_elf(module, &header);
    else
        describe_other_format(module);
    if (!has_dwarf(file))
        find_debug_file(module);
    info->has_debug_info = has_dwarf(file) || (module->debug_file && has_dwarf(module->debug_file));
    find_code(module);
    load_symbols(module);
    describe_contents(module);
    return module;
}

bool module_open(const char *path, struct module **out, struct error *err)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_set(err, "%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, "%s: this is %s; name the compiled program", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "not an ordinary file");
    start_libraries();
    bfd *file = bfd_openr(path, NULL);
    if (!file)
        return error_set(err, "%s: %s", path, bfd_errmsg(bfd_get_error()));
    if (!recognise(&file, path) || !bfd_arch_bits_per_address(file) ||
        bfd_get_flavour(file) == bfd_target_unknown_flavour) {
        bfd_close(file);
        return explain_format(fd, path, err);
    }
    *out = describe(file, fd, path);
    return true;
}

struct module *module_open_vdso(void)
{
    static const char name[] = "linux-vdso.so.1";
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return NULL;
    // The kernel maps the whole file, which ends with its section headers.
    ssize_t size = (ssize_t)image->e_shoff + (ssize_t)image->e_shnum * image->e_shentsize;
    AUTO_CLOSE int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0 || pwrite(fd, image, size, 0) != size)
        return NULL;
    start_libraries();
    bfd *file = bfd_fopen(name, NULL, "rb", fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (file && bfd_check_format(file, bfd_object))
        return describe(file, fd, name);
    if (file)
        bfd_close(file);
    return NULL;
}

void module_free(struct module *module)
{
    if (!module)
        return;
    pair_map_free(&module->block_entries);
    raw_free(module->raw);
    debug_free(module->debug);
    table_free(&module->table);
    functions_free(&module->functions);
    free(module->recording.frames.items);
    pair_map_free(&module->recording.by_address);
    ARRAY_EACH (section, module->sections)
        free(section->bytes);
    free(module->sections.items);
    free(module->extents.items);
    dwarf_cfi_end(module->unwind_tables);
    free(module->variants);
    elf_end(module->elf);
    elf_end(module->debug_elf);
    free(module->listing.symbols);
    if (module->debug_file)
        bfd_close(module->debug_file);
    if (module->file)
        bfd_close(module->file);
    else
        free((void *)module->info.build_id);
    pool_free(&module->strings);
    free(module);
}

const struct module_info *module_info(const struct module *module)
{
    return &module->info;
}

const uint8_t *module_code_at(struct module *module, uint64_t address, size_t *size)
{
    struct code_section *code = module_section_at(module, address);
    *size = 0;
    if (!code || !(code->section->flags & SEC_HAS_CONTENTS))
        return NULL;
    if (!code->bytes && !bfd_malloc_and_get_section(module->file, code->section, &code->bytes)) {
        code->section->flags &= ~SEC_HAS_CONTENTS; // Damaged: do not try again.
        return NULL;
    }
    *size = code->end - address;
    return code->bytes + (address - code->start);
}

static uint32_t crc_of_code(Elf *elf)
{
    size_t size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(elf, &size);
    uLong crc = 0;
    GElf_Phdr segment;
    for (int i = 0; image && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && segment.p_offset <= size &&
            segment.p_filesz <= size - segment.p_offset)
            crc = crc32_z(crc, image + segment.p_offset, segment.p_filesz);
    return crc;
}

enum module_match module_matches(struct module *module, const struct gmon_module *recorded)
{
    const struct module_info *info = &module->info;
    if (recorded->build_id_size == 0)
        return MODULE_UNKNOWN_BUILD;
    bool same;
    if ((recorded->flags & GMON_MODULE_ID_IS_CRC) && !info->is_recorded)
        same = recorded->build_id_size == 4 && bfd_getl32(recorded->build_id) == crc_of_code(module->elf);
    else
        same = recorded->build_id_size == info->build_id_size &&
               memcmp(recorded->build_id, info->build_id, info->build_id_size) == 0;
    return same ? MODULE_SAME_BUILD : MODULE_OTHER_BUILD;
}

void module_identify(struct module *module, struct gmon_module *recorded)
{
    const struct module_info *info = &module->info;
    uint8_t crc[4];
    if (!info->build_id_size) {
        bfd_putl32(crc_of_code(module->elf), crc);
        recorded->flags |= GMON_MODULE_ID_IS_CRC;
    }
    size_t size = recorded->build_id_size = info->build_id_size ?: sizeof crc;
    recorded->build_id = xmemdup(info->build_id_size ? info->build_id : crc, size, size);
}
