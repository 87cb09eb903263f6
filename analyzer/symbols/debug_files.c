#include "analyzer/symbols/debug_files.h"

#include "analyzer/symbols/debug_package.h"
#include "analyzer/util/text.h"

#include <dwarf.h>
#include <endian.h>
#include <fcntl.h>
#include <sys/mman.h>

static bool has_native_byte_order(bfd *file)
{
    return bfd_big_endian(file) == (BYTE_ORDER == BIG_ENDIAN);
}

static struct debug_reader read_image(bfd *file)
{
    struct debug_reader reader = {0};
    size_t size;
    if (has_native_byte_order(file)) {
        reader.image = debug_image_of_file(file, "", &size);
        reader.image_elf = elf_memory(reader.image, size);
        reader.dwarf = dwarf_begin_elf(reader.image_elf, DWARF_C_READ, NULL);
    }
    return reader;
}

static void close_reader(struct debug_reader *reader)
{
    dwarf_end(reader->dwarf);
    elf_end(reader->image_elf);
    free(reader->image);
    *reader = (struct debug_reader){0};
}

// libelf before 0.189 inflates only zlib, and libdw then passes over the section in silence.
static bool has_other_compression(Elf *elf)
{
    GElf_Chdr compression;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getchdr(section, &compression) && compression.ch_type != ELFCOMPRESS_ZLIB)
            return true;
    return false;
}

// Whether some unit is only a skeleton of one in a .dwo file.
static bool has_skeletons(Dwarf *dwarf)
{
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, NULL, NULL) == 0;)
        if (type == DW_UT_skeleton)
            return true;
    return false;
}

static bool has_units(Dwarf *dwarf)
{
    Dwarf_CU *cu;
    Dwarf_Die unit;
    return dwarf_get_units(dwarf, NULL, &cu, NULL, NULL, &unit, NULL) == 0 && unit.addr &&
           dwarf_tag(&unit) > 0;
}

// `name` in the folder of the file at `path`, unless it is absolute.
static char *beside(const char *path, const char *name)
{
    AUTO_FREE char *real = lrealpath(path);
    return xasprintf("%.*s%s", *name == '/' ? 0 : (int)(lbasename(real) - real), real, name);
}

// GNU's link is a path and a build id. DWARF 5's is a version, a flag, a path and a checksum.
static void open_shared_file(struct module *module, bfd *file, struct debug_files *files)
{
    enum { STANDARD_PATH_OFFSET = 3 };
    struct debug_section link = debug_section_read(file, ".gnu_debugaltlink");
    size_t offset = link.bytes ? 0 : STANDARD_PATH_OFFSET;
    link = link.bytes ? link : debug_section_read(file, ".debug_sup");
    AUTO_FREE uint8_t *bytes = link.bytes;
    if (link.size <= offset || !memchr(bytes + offset, '\0', link.size - offset))
        return;
    const char *name = (const char *)bytes + offset, *id = name + strlen(name) + 1;
    size_t id_size = offset ? 0 : link.size - strlen(name) - 1;
    char *paths[] = {beside(bfd_get_filename(file), name), beside(bfd_get_filename(file), lbasename(name)),
                     xstrdup(name)};
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        bfd *shared = files->shared.dwarf ? NULL : object_file_open(paths[i]);
        free(paths[i]);
        if (!shared)
            continue;
        const struct bfd_build_id *found = shared->build_id;
        if (!id_size || (found && found->size == id_size && memcmp(found->data, id, id_size) == 0)) {
            close_reader(&files->shared);
            files->shared = read_image(shared);
        }
        bfd_close(shared);
    }
    if (files->shared.dwarf)
        dwarf_setalt(files->main.dwarf, files->shared.dwarf);
    else
        files->problem = pool_take(&module->strings,
                                   xasprintf("dwz moved part of it to %s, which is missing or of another "
                                             "build. Put that file beside it",
                                             name));
}

// libdw cannot be handed a split unit: it opens the path that the skeleton names, once, when first asked. So
// for that moment the name, which lies in our own image, is replaced by the path of a file in memory.
static bool link_split_unit(Dwarf_CU *skeleton, char *name, const char *image, size_t size)
{
    char original[DEBUG_IMAGE_PADDING];
    AUTO_CLOSE int fd = memfd_create("dwo", MFD_CLOEXEC);
    if (fd < 0 || write(fd, image, size) != (ssize_t)size)
        return false;
    memcpy(original, name, sizeof original);
    snprintf(name, sizeof original, "/proc/self/fd/%d", fd);
    Dwarf_Die split = {0};
    dwarf_cu_info(skeleton, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    memcpy(name, original, sizeof original);
    return split.addr;
}

// Where the compiler left it or, if the project has moved, relative to the module.
static char *image_of_dwo(const struct module *module, const char *folder, const char *name, size_t *size)
{
    char *paths[] = {*name == '/' || !folder ? xstrdup(name) : concat(folder, "/", name, NULL),
                     beside(module->info.path, name), beside(module->info.path, lbasename(name))};
    char *image = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        bfd *file = image ? NULL : object_file_open(paths[i]);
        free(paths[i]);
        if (file) {
            image = debug_image_of_file(file, ".dwo", size);
            bfd_close(file);
        }
    }
    return image;
}

// A unit's id is not asked of libdw, which would look for the split unit before it gave it.
static uint64_t id_of_skeleton(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word id = 0;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_GNU_dwo_id, &attribute), &id) != 0)
        memcpy(&id, (const char *)unit->addr - sizeof id, sizeof id); // DWARF 5 ends the header with it.
    return id;
}

// Returns NULL, or the name of the file that is missing.
static const char *open_split_unit(struct module *module, const struct debug_package *package,
                                   Dwarf_Die *unit)
{
    Dwarf_Attribute attribute, folder;
    if (!dwarf_attr(unit, DW_AT_dwo_name, &attribute) && !dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute))
        return NULL;
    const char *name = dwarf_formstring(&attribute);
    if (!name || dwarf_whatform(&attribute) == DW_FORM_string)
        return NULL;
    size_t size;
    AUTO_FREE char *image = package ? debug_package_extract(package, id_of_skeleton(unit), &size) : NULL;
    if (!image)
        image =
            image_of_dwo(module, dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &folder)), name, &size);
    return image && link_split_unit(unit->cu, (char *)name, image, size) ? NULL : name;
}

static void open_split_units(struct module *module, struct debug_files *files)
{
    AUTO_FREE char *real = lrealpath(module->info.path), *path = concat(real, ".dwp", NULL);
    struct debug_package *package = debug_package_open(path);
    Dwarf_Die unit;
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(files->main.dwarf, cu, &cu, NULL, &type, &unit, NULL) == 0;) {
        const char *missing = type == DW_UT_skeleton ? open_split_unit(module, package, &unit) : NULL;
        if (missing && !files->problem)
            files->problem = pool_take(
                &module->strings,
                xasprintf("-gsplit-dwarf moved part of it to %s, which is missing or of another build. Put "
                          "that file, or the package %s, beside it",
                          missing, lbasename(path)));
    }
    debug_package_free(package);
}

struct debug_files debug_files_open(struct module *module)
{
    struct debug_files files = {0};
    bfd *file = module->debug_file ? module->debug_file : module->file;
    Elf *elf = module->debug_file ? module->debug_elf : module->elf;
    if (elf && !has_other_compression(elf))
        files.main.dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!files.main.dwarf || (has_skeletons(files.main.dwarf) && has_native_byte_order(file))) {
        close_reader(&files.main);
        files.main = read_image(file);
    }
    if (has_skeletons(files.main.dwarf) && files.main.image)
        open_split_units(module, &files);
    if (has_units(files.main.dwarf))
        open_shared_file(module, file, &files);
    else
        files.problem =
            "it is damaged, or compressed in a way that this libbfd does not know. Link it again, "
            "with -Wl,--compress-debug-sections=none";
    return files;
}

void debug_files_close(struct debug_files *files)
{
    close_reader(&files->main);
    close_reader(&files->shared);
}
