#include "runtime/core/modules.h"
#include "base/pages.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/core/loader.h"
#include "runtime/core/mark.h"
#include "runtime/core/process.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

enum { LONGEST_BUILD_ID = 64, NAMES_SIZE = 512 << 10 };

// A larger library is unlikely to be one that a program unpacks and deletes, and copying it would take long.
enum { LARGEST_COPIED_EXPORTS = 256 << 10 };

struct module_table module_table;
static char names[NAMES_SIZE];
static atomic_size_t names_used;

static struct buffer lasting_places;
static uintptr_t vdso_address;
static const char *executable_name;

static void *keep(const void *bytes, size_t size)
{
    size_t at = atomic_fetch_add(&names_used, size);
    return at + size <= sizeof names ? memcpy(names + at, bytes, size) : NULL;
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static void append_hex(struct buffer *text, uintptr_t number)
{
    for (int shift = (63 - __builtin_clzl(number | 1)) & ~3; shift >= 0; shift -= 4)
        buffer_append_text(text, (char[]){"0123456789abcdef"[number >> shift & 15], 0});
}

static void drop_deleted_mark(char *path)
{
    static const char mark[] = " (deleted)";
    size_t size = strlen(path) + 1;
    if (size > sizeof mark && strcmp(path + size - sizeof mark, mark) == 0)
        path[size - sizeof mark] = 0;
}

// The loader keeps names as they were given, and the program may since have changed its folder. The kernel
// knows better, unless /proc is missing.
static char *absolute_path(const char *name, const struct place *place)
{
    if (*name == '/')
        return keep(name, strlen(name) + 1);
    const Elf64_Phdr *first = elf_image_header(&place->image, PT_LOAD);
    uintptr_t page_size = process.page_size;
    struct buffer link = {0}, path = {0};
    buffer_append_text(&link, "/proc/self/map_files/");
    append_hex(&link, place->start & -page_size);
    buffer_append_text(&link, "-");
    append_hex(&link, (place->start + first->p_filesz + page_size - 1) & -page_size);
    char *text = buffer_extend(&path, PATH_MAX), *kept = NULL;
    if (text && !link.failed) {
        long length = SYS(readlinkat, AT_FDCWD, link.data, text, PATH_MAX - 1);
        if (length <= 0 && !*name)
            length = SYS(readlinkat, AT_FDCWD, "/proc/self/exe", text, PATH_MAX - 1);
        if (length <= 0) {
            name = *name ? name : executable_name;
            path.size = *name != '/' && SYS(getcwd, text, PATH_MAX) > 0 ? strlen(text) : 0;
            buffer_append_text(&path, path.size ? "/" : "");
            buffer_append_text(&path, name);
        }
        drop_deleted_mark((char *)path.data);
        kept = keep(path.data, strlen((char *)path.data) + 1);
    }
    buffer_free(&link);
    buffer_free(&path);
    return kept;
}

static uint32_t code_checksum(const struct elf_image *image)
{
    uint32_t crc = 0;
    for (const Elf64_Phdr *header = image->headers; header < image->headers + image->header_count; header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_X && header->p_flags & PF_R)
            crc = gmon_crc32(crc, (const void *)(image->bias + header->p_vaddr), header->p_filesz);
    return crc;
}

// A library that came later may be unloaded, so its tables are copied.
static struct elf_symbols keep_exports(const struct elf_image *image)
{
    struct elf_symbols loaded = elf_image_dynamic_symbols(image);
    size_t symbols_size = loaded.count * sizeof *loaded.symbols, size = symbols_size + loaded.strings_size;
    if (!module_table.lasting_count)
        return loaded;
    char *copy = size && size <= LARGEST_COPIED_EXPORTS ? pages_get(size) : NULL;
    if (!copy)
        return (struct elf_symbols){0};
    return (struct elf_symbols){memcpy(copy, loaded.symbols, symbols_size), loaded.count,
                                memcpy(copy + symbols_size, loaded.strings, loaded.strings_size),
                                loaded.strings_size};
}

static uint32_t add_module(uint64_t identity, const char *name, const struct place *place,
                           struct gmon_module facts)
{
    if (module_table.count >= MODULE_LIMIT - 1)
        return 0;
    uint32_t crc;
    if (facts.flags & GMON_MODULE_EXECUTABLE && !facts.build_id) {
        crc = code_checksum(&place->image);
        facts.build_id = (uint8_t *)&crc;
        facts.build_id_size = sizeof crc;
        facts.flags |= GMON_MODULE_ID_IS_CRC;
    }
    facts.path = facts.flags & GMON_MODULE_VDSO ? "[vdso]" : absolute_path(name, place);
    facts.build_id = keep(facts.build_id, facts.build_id_size);
    uint32_t number = facts.path && facts.build_id ? ++module_table.count : MODULE_LIMIT;
    if (number >= MODULE_LIMIT)
        return 0;
    struct module_row *row = &module_table.rows[number];
    row->facts = facts;
    row->exports = keep_exports(&place->image);
    row->identity = identity;
    return number;
}

// Fills in the rest of a place that has its image.
static bool identify(struct place *place, const char *name, uint32_t flags)
{
    const struct elf_image *image = &place->image;
    const Elf64_Phdr *first = elf_image_header(image, PT_LOAD);
    if (!first)
        return false;
    place->start = image->bias + first->p_vaddr;
    for (const Elf64_Phdr *header = first; header < image->headers + image->header_count; header++)
        if (header->p_type == PT_LOAD && (header == first || header->p_flags & PF_X))
            place->size = header->p_vaddr + header->p_memsz - first->p_vaddr;

    struct gmon_module facts = {.flags = flags};
    facts.build_id = (uint8_t *)elf_image_note(image, "GNU", NT_GNU_BUILD_ID, &facts.build_id_size);
    if (facts.build_id_size > LONGEST_BUILD_ID)
        facts.build_id_size = LONGEST_BUILD_ID;
    uint64_t identity = hash_bytes(place->size, name, strlen(name));
    identity = hash_bytes(identity, facts.build_id, facts.build_id_size) | 1;
    for (place->module = module_table_count(&module_table); place->module; place->module--)
        if (module_table.rows[place->module].identity == identity)
            return true;
    place->module = add_module(identity, name, place, facts);
    return place->module;
}

static struct elf_image image_of(const struct dl_phdr_info *object)
{
    return (struct elf_image){object->dlpi_phdr, object->dlpi_phnum, object->dlpi_addr};
}

bool modules_find_lasting(uintptr_t address, struct place *place)
{
    const struct place *places = (const struct place *)lasting_places.data;
    for (size_t i = 0; i < lasting_places.size / sizeof *places; i++)
        if (place_holds(&places[i], address)) {
            *place = places[i];
            return true;
        }
    return false;
}

static int note_lasting(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct place place = {.image = image_of(object)};
    uint32_t flags = !module_table.count                             ? GMON_MODULE_EXECUTABLE
                     : elf_image_segment(&place.image, vdso_address) ? GMON_MODULE_VDSO
                                                                     : 0;
    if (identify(&place, object->dlpi_name, flags))
        buffer_append(&lasting_places, &place, sizeof place);
    return 0;
}

void modules_start(void)
{
    executable_name = (const char *)getauxval(AT_EXECFN);
    vdso_address = getauxval(AT_SYSINFO_EHDR);
    dl_iterate_phdr(note_lasting, NULL);
    module_table.lasting_count = module_table_count(&module_table);
    if (modules_executable())
        module_table.executable_start = modules_executable()->start - modules_executable()->image.bias;
}

static int stop_at_runtime(struct dl_phdr_info *object, size_t size, void *is_this_one)
{
    struct elf_image image = image_of(object);
    if (!elf_image_note(&image, __hprof_runtime.owner, __hprof_runtime.header.n_type, &size))
        return 0;
    *(bool *)is_this_one = elf_image_segment(&image, (uintptr_t)&module_table.count);
    return 1;
}

bool modules_first_runtime_is_this_one(void)
{
    bool is_this_one = true;
    dl_iterate_phdr(stop_at_runtime, &is_this_one);
    return is_this_one;
}

// A library that came later is identified afresh each time, because another may have taken its place.
static bool find_loaded_later(uintptr_t address, struct place *place)
{
    const char *name;
    *place = (struct place){0};
    return loader_find(address, &place->image, &name) && identify(place, name, 0);
}

bool modules_find(uintptr_t address, struct place *place)
{
    return modules_find_lasting(address, place) || find_loaded_later(address, place);
}

frame_t modules_frame(uintptr_t address)
{
    struct place place;
    return address && modules_find(address, &place) ? place_frame(&place, address) : frame_make(0, address);
}

const struct place *modules_lasting(size_t *count)
{
    *count = lasting_places.size / sizeof(struct place);
    return (const struct place *)lasting_places.data;
}

const struct place *modules_executable(void)
{
    return (const struct place *)lasting_places.data;
}

const struct gmon_module *modules_get(uint32_t module)
{
    const struct module_row *row = module_table_row(&module_table, module);
    return row ? &row->facts : NULL;
}
