// One build serves every glibc, so whether there is a _dl_find_object is settled when the program is linked
// or loaded.
#include "runtime/core/loader.h"
#include "base/sys.h"
#include "runtime/core/cpu.h"
#include "runtime/core/process.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>

// glibc 2.35's struct dl_find_object, which older headers lack.
struct found_object {
    uint64_t flags;
    void *start, *end;
    struct link_map *map;
    uint64_t rest[8];
};

__attribute__((weak)) int find_object(void *address, struct found_object *out) __asm__("_dl_find_object");

static bool headers_fit(const Elf64_Ehdr *header, size_t size)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff <= size &&
           header->e_phnum * sizeof(Elf64_Phdr) <= size - header->e_phoff;
}

static struct elf_image image_at(const Elf64_Ehdr *header, uintptr_t bias)
{
    return (struct elf_image){(const Elf64_Phdr *)((const char *)header + header->e_phoff), header->e_phnum,
                              bias};
}

// Another thread may be freeing or unmapping the source. The kernel then fails where a load would crash.
static bool copy_safely(void *to, const void *from, size_t size)
{
    struct iovec target = {to, size}, source = {(void *)from, size};
    memset(to, 0, size);
    long self = SYS(gettid);
    return SYS(process_vm_readv, self, &target, 1, &source, 1, 0) == (long)size;
}

// Whether a list entry is still listed, and its object holds the address. If so, both stay.
static bool entry_holds(const struct link_map *entry, uintptr_t address)
{
    struct link_map map, previous;
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[20];
    } start;
    if (!entry || !copy_safely(&map, entry, sizeof map) ||
        !copy_safely(&start, (const void *)map.l_addr, sizeof start) ||
        !headers_fit(&start.header, sizeof start))
        return false;
    struct elf_image image = image_at(&start.header, map.l_addr);
    return elf_image_segment(&image, address) && copy_safely(&previous, map.l_prev, sizeof previous) &&
           previous.l_next == entry;
}

// A library's header lies at its load bias, so the entry with the nearest one below is the only candidate.
static struct link_map *nearest_entry(uintptr_t address)
{
    enum { LONGEST_LIST = 8192 }; // A freed entry can lead anywhere.
    struct link_map *entry = _r_debug.r_map, *nearest = NULL, map;
    uintptr_t nearest_start = 0;
    for (int i = 0; entry && i < LONGEST_LIST && copy_safely(&map, entry, sizeof map);
         i++, entry = map.l_next)
        if (map.l_addr > nearest_start && map.l_addr <= address) {
            nearest = entry;
            nearest_start = map.l_addr;
        }
    return nearest;
}

static bool find_in_debugger_list(uintptr_t address, struct found_object *out)
{
    enum { HINTS = 256, PAGE_SHIFT = 12 };
    static struct link_map *_Atomic hints[HINTS];
    size_t slot = (address >> PAGE_SHIFT) % HINTS;
    struct link_map *entry = hints[slot];
    if (!entry_holds(entry, address)) {
        entry = nearest_entry(address);
        if (!entry_holds(entry, address))
            return false;
        hints[slot] = entry;
    }
    *out = (struct found_object){.start = (void *)entry->l_addr, .map = entry};
    return true;
}

struct query {
    uintptr_t address;
    struct found_object object;
    bool is_found;
};

static void ask_loader(void *argument)
{
    struct query *query = argument;
    query->is_found = find_object((void *)query->address, &query->object) == 0;
}

bool loader_find(uintptr_t address, struct elf_image *image, const char **name)
{
    struct query query = {.address = address};
    if (find_object)
        cpu_call_keeping_vectors(&query, ask_loader);
    else
        query.is_found = find_in_debugger_list(address, &query.object);
    if (!query.is_found || !headers_fit(query.object.start, process.page_size))
        return false;
    *image = image_at(query.object.start, query.object.map->l_addr);
    *name = query.object.map->l_name;
    return true;
}
