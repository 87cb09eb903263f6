#include "analyzer/symbols/debug_package.h"

#include "analyzer/util/output_file.h"

// The sections of which each unit has a slice, and their numbers in the index. In version 2, number 8 is
// something else, which libdw does not read under this name.
enum { INFO, ABBREV, LINE, RNGLISTS, STRING_OFFSETS, SLICED_COUNT };
static const struct {
    const char *name;
    uint32_t number;
} sliced[SLICED_COUNT] = {
    [INFO] = {".debug_info.dwo", 1},
    [ABBREV] = {".debug_abbrev.dwo", 3},
    [LINE] = {".debug_line.dwo", 4},
    [RNGLISTS] = {".debug_rnglists.dwo", 8},
    [STRING_OFFSETS] = {".debug_str_offsets.dwo", 6},
};

// The index is a header, a hash table of ids, their rows (from 1), a row of section numbers, the rows of
// offsets and the rows of sizes.
struct index_header {
    uint32_t version, columns, units, slots;
};

struct debug_package {
    struct debug_section sections[SLICED_COUNT], strings, index;
    struct index_header header;
    struct pair_map row_of_id;
    const uint8_t *numbers; // The row of section numbers.
};

static uint32_t word_at(const uint8_t *words, uint64_t position)
{
    uint32_t word;
    memcpy(&word, words + position * sizeof word, sizeof word);
    return word;
}

static bool read_index(struct debug_package *package)
{
    enum { MOST_COLUMNS = 16 };
    struct index_header *header = &package->header;
    if (package->index.size < sizeof *header)
        return false;
    memcpy(header, package->index.bytes, sizeof *header);
    uint64_t words = 3 * (uint64_t)header->slots + (2 * (uint64_t)header->units + 1) * header->columns;
    if ((header->version != 2 && header->version != 5) || header->columns > MOST_COLUMNS ||
        words > (package->index.size - sizeof *header) / sizeof(uint32_t))
        return false;
    const uint8_t *ids = package->index.bytes + sizeof *header,
                  *rows = ids + header->slots * sizeof(uint64_t);
    package->numbers = rows + header->slots * sizeof(uint32_t);
    for (size_t slot = 0; slot < header->slots; slot++) {
        uint64_t id;
        memcpy(&id, ids + slot * sizeof id, sizeof id);
        uint32_t row = word_at(rows, slot);
        if (row >= 1 && row <= header->units)
            pair_map_intern(&package->row_of_id, id, 0, row);
    }
    return true;
}

struct debug_package *debug_package_open(const char *path)
{
    bfd *file = object_file_open(path);
    if (!file)
        return NULL;
    struct debug_package *package = xcalloc(1, sizeof *package);
    for (int i = 0; i < SLICED_COUNT; i++)
        package->sections[i] = debug_section_read(file, sliced[i].name);
    package->strings = debug_section_read(file, ".debug_str.dwo");
    package->index = debug_section_read(file, ".debug_cu_index");
    bfd_close(file);
    if (read_index(package))
        return package;
    debug_package_free(package);
    return NULL;
}

void debug_package_free(struct debug_package *package)
{
    if (!package)
        return;
    for (int i = 0; i < SLICED_COUNT; i++)
        free(package->sections[i].bytes);
    free(package->strings.bytes);
    free(package->index.bytes);
    pair_map_free(&package->row_of_id);
    free(package);
}

static struct debug_section slice_of(const struct debug_package *package, uint64_t row, int kind)
{
    const struct debug_section *whole = &package->sections[kind];
    uint64_t columns = package->header.columns;
    for (uint32_t column = 0; whole->bytes && column < columns; column++) {
        uint64_t offset = word_at(package->numbers, row * columns + column);
        uint64_t size = word_at(package->numbers, (package->header.units + row) * columns + column);
        if (word_at(package->numbers, column) == sliced[kind].number && size && offset + size <= whole->size)
            return (struct debug_section){whole->name, whole->bytes + offset, size};
    }
    return (struct debug_section){0};
}

// All units share the package's strings. Copying just those that one unit uses keeps the work linear.
static struct debug_section gather_strings(const struct debug_package *package, struct debug_section *offsets)
{
    enum { VERSION_5_HEADER_WORDS = 2 };
    const struct debug_section *all = &package->strings;
    struct output_file strings;
    FILE *out = output_file_open(&strings);
    struct pair_map moved = {0};
    for (size_t i = package->header.version == 5 ? VERSION_5_HEADER_WORDS : 0;
         i < offsets->size / sizeof(uint32_t); i++) {
        uint32_t from = word_at(offsets->bytes, i), end = ftell(out);
        uint32_t to = pair_map_intern(&moved, from, 0, end);
        if (to == end) {
            const char *text = from < all->size ? (const char *)all->bytes + from : "";
            fwrite(text, 1, from < all->size ? strnlen(text, all->size - from) : 0, out);
            fputc('\0', out);
        }
        memcpy(offsets->bytes + i * sizeof to, &to, sizeof to);
    }
    pair_map_free(&moved);
    fclose(out);
    return (struct debug_section){all->name, (uint8_t *)strings.bytes, strings.size};
}

char *debug_package_extract(const struct debug_package *package, uint64_t id, size_t *size)
{
    uint32_t row = pair_map_find(&package->row_of_id, id, 0);
    if (row == PAIR_MAP_ABSENT)
        return NULL;
    struct debug_section sections[SLICED_COUNT + 1], *offsets = &sections[STRING_OFFSETS];
    for (int kind = 0; kind < SLICED_COUNT; kind++)
        sections[kind] = slice_of(package, row, kind);
    if (!offsets->bytes)
        return NULL;
    offsets->bytes = xmemdup(offsets->bytes, offsets->size, offsets->size);
    sections[SLICED_COUNT] = gather_strings(package, offsets);
    char *image = debug_image_of_sections(sections, ARRAY_SIZE(sections), size);
    free(offsets->bytes);
    free(sections[SLICED_COUNT].bytes);
    return image;
}
