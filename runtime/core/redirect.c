#include "runtime/core/redirect.h"
#include "base/sys.h"
#include "runtime/core/cpu.h"
#include "runtime/core/guest.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

struct plan {
    const struct redirection *list, *end;
    bool failed;
};

static int protection_at(const struct elf_image *image, uintptr_t address)
{
    const Elf64_Phdr *segment = elf_image_segment(image, address);
    const Elf64_Phdr *sealed = elf_image_header(image, PT_GNU_RELRO);
    uintptr_t page = address & -process.page_size, start = sealed ? image->bias + sealed->p_vaddr : 0;
    if (sealed && page >= (start & -process.page_size) && page + process.page_size <= start + sealed->p_memsz)
        return PROT_READ;
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

bool redirect_word(const struct elf_image *image, const void *word, uintptr_t value)
{
    static struct lock writing;
    enum { PATIENCE_MS = 1000 };
    uintptr_t page = (uintptr_t)word & -process.page_size;
    int protection = protection_at(image, (uintptr_t)word);
    uint64_t mask = guest_block_signals();
    bool is_locked = lock_take(&writing, PATIENCE_MS);
    bool is_writable = is_locked && SYS(mprotect, page, process.page_size, protection | PROT_WRITE) == 0;
    if (is_writable) {
        __atomic_store_n((uintptr_t *)word, value, __ATOMIC_RELAXED);
        SYS(mprotect, page, process.page_size, protection);
    }
    if (is_locked)
        lock_release(&writing);
    guest_set_mask(mask);
    return is_writable;
}

// Of several versions, the default. The address of an indirect function is not in the table.
static void *find_export(const struct elf_image *image, const char *name)
{
    enum { VERSION_IS_HIDDEN = 0x8000 };
    struct elf_symbols table = elf_image_dynamic_symbols(image);
    const Elf64_Versym *versions = elf_image_dynamic_address(image, DT_VERSYM);
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym *symbol = &table.symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(table.strings + symbol->st_name, name) == 0 &&
            ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC &&
            !(versions && versions[i] & VERSION_IS_HIDDEN))
            return (void *)(image->bias + symbol->st_value);
    }
    return NULL;
}

void *redirect_find(const char *name, const struct place **definer)
{
    size_t count;
    const struct place *places = modules_lasting(&count);
    for (size_t i = 0; i < count; i++) {
        void *address = find_export(&places[i].image, name);
        if (address && definer)
            *definer = &places[i];
        if (address)
            return address;
    }
    return NULL;
}

// NULL if there is none. Without a name, any alias will do.
static void *wrapper_of(const struct plan *plan, uintptr_t address, const char *name)
{
    for (const struct redirection *row = plan->list; address && row < plan->end; row++)
        if ((uintptr_t)*row->real == address && (!name || strcmp(name, row->name) == 0))
            return row->wrapper;
    return NULL;
}

static void redirect_pointers(struct plan *plan, const struct elf_image *image, uintptr_t start, size_t size,
                              const char *name)
{
    if (start % sizeof start || !elf_image_segment(image, start))
        return;
    for (const uintptr_t *word = (const uintptr_t *)start; size >= sizeof *word;
         word++, size -= sizeof *word) {
        void *wrapper = wrapper_of(plan, *word, name);
        plan->failed |= wrapper && !redirect_word(image, word, (uintptr_t)wrapper);
    }
}

// An executable has its own copy of a library's variables, such as libxml2's pointer to free.
static void redirect_bound(struct plan *plan, const struct elf_image *image, struct elf_symbols table,
                           int64_t table_tag, int64_t size_tag)
{
    const Elf64_Rela *entries = elf_image_dynamic_address(image, table_tag);
    size_t count = entries && table.symbols ? elf_image_dynamic_value(image, size_tag) / sizeof *entries : 0;
    for (const Elf64_Rela *entry = entries; count--; entry++) {
        const Elf64_Sym *symbol = &table.symbols[ELF64_R_SYM(entry->r_info)];
        uintptr_t target = image->bias + entry->r_offset;
        if (ELF64_R_TYPE(entry->r_info) == CPU_COPY_RELOCATION)
            redirect_pointers(plan, image, target, symbol->st_size, NULL);
        else if (symbol != table.symbols)
            redirect_pointers(plan, image, target, sizeof target, table.strings + symbol->st_name);
    }
}

static void redirect_exports(struct plan *plan, const struct elf_image *image, struct elf_symbols table)
{
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym *symbol = &table.symbols[i];
        void *wrapper = symbol->st_shndx == SHN_UNDEF ? NULL
                                                      : wrapper_of(plan, image->bias + symbol->st_value,
                                                                   table.strings + symbol->st_name);
        plan->failed |= wrapper && !redirect_word(image, &symbol->st_value, (uintptr_t)wrapper - image->bias);
    }
}

bool redirect_calls(const struct redirection *list, size_t count)
{
    struct plan plan = {list, list + count, .failed = false};
    size_t place_count;
    const struct place *places = modules_lasting(&place_count);
    for (const struct place *place = places; place < places + place_count; place++) {
        const struct elf_image *image = &place->image;
        struct elf_symbols table = elf_image_dynamic_symbols(image);
        redirect_exports(&plan, image, table);
        redirect_bound(&plan, image, table, DT_RELA, DT_RELASZ);
        redirect_bound(&plan, image, table, DT_JMPREL, DT_PLTRELSZ);
        // The loader looks up what it needs by hand, and keeps it among its sealed data.
        const Elf64_Phdr *sealed = elf_image_header(image, PT_GNU_RELRO);
        if (sealed && place_holds(place, getauxval(AT_BASE)))
            redirect_pointers(&plan, image, image->bias + sealed->p_vaddr, sealed->p_memsz, NULL);
    }
    return !plan.failed;
}
