#include "runtime/sources/blocks/patch.h"
#include "base/sys.h"
#include "runtime/sources/blocks/cpu.h"

#include <sys/mman.h>

enum { PAGE = 4096 };

// The one segment that holds all the increments, or NULL.
static const Elf64_Phdr *code_segment(const struct block_module *table, const struct place *place)
{
    uintptr_t low = UINTPTR_MAX, high = 0;
    BLOCK_EACH_RECORD (item, table) {
        uintptr_t code = (uintptr_t)block_code(item);
        if (item->kind == BLOCK_INCREMENT) {
            low = code < low ? code : low;
            high = code > high ? code : high;
        }
    }
    const Elf64_Phdr *segment = elf_image_segment(&place->image, low);
    return segment == elf_image_segment(&place->image, high) ? segment : NULL;
}

// The pages stay executable throughout.
bool patch_increments(const struct block_module *table, const struct place *place, size_t first)
{
    const Elf64_Phdr *segment = code_segment(table, place);
    if (!segment)
        return false;
    uintptr_t start = place->image.bias + segment->p_vaddr, page = start & -(uintptr_t)PAGE;
    size_t size = start + segment->p_memsz - page;
    if (SYS(mprotect, page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    BLOCK_EACH_RECORD (item, table) {
        if (item->kind != BLOCK_INCREMENT)
            continue;
        if (first == BLOCKS_NOT_IN_SETS)
            cpu_count_atomically(block_code(item));
        else
            cpu_count_in_selected(block_code(item), first + (block_counter(item) - table->counters));
    }
    SYS(mprotect, page, size, PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0));
    return true;
}
