#include "runtime/sources/rewrite/code.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, WORD = sizeof(uint64_t), RUNNABLE = PROT_READ | PROT_EXEC };

bool code_can_read(uintptr_t address, size_t size)
{
    return pages_can_read(address) && pages_can_read(address + size - 1);
}

// The kernel adds 0 to the word, or says that it cannot.
static bool is_writable(uintptr_t address)
{
    uint32_t nobody = 0;
    int add_nothing = FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0);
    return SYS(futex, &nobody, FUTEX_WAKE_OP_PRIVATE, 0, 0, address & -(uintptr_t)WORD, add_nothing) !=
           -EFAULT;
}

static bool lies_in_one(uintptr_t address, size_t size, size_t unit)
{
    return address % unit + size <= unit;
}

static void store(uintptr_t address, const void *bytes, size_t size)
{
    if (!lies_in_one(address, size, WORD)) {
        memcpy((void *)address, bytes, size);
        return;
    }
    uint64_t *word = (uint64_t *)(address - address % WORD), value = *word;
    memcpy((char *)&value + address % WORD, bytes, size);
    __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}

// Once a process has threads, registering takes the kernel many milliseconds.
void code_prepare(void)
{
    SYS(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

// Makes every other CPU drop the instructions that it has fetched. mprotect need not interrupt them.
static bool synchronize_cpus(void)
{
    return process_has_one_thread() || SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) == 0;
}

// The pages stay executable throughout. Without synchronisation, a CPU may go on running the old bytes.
static enum code_result write_in_place(uintptr_t address, const void *bytes, size_t size)
{
    uintptr_t page = address & -(uintptr_t)PAGE, length = address + size - page;
    if (SYS(mprotect, page, length, RUNNABLE | PROT_WRITE) != 0)
        return CODE_REFUSED;
    store(address, bytes, size);
    SYS(mprotect, page, length, RUNNABLE);
    return CODE_WRITTEN;
}

enum code_result code_add(uintptr_t address, const void *bytes, size_t size)
{
    enum code_result result = write_in_place(address, bytes, size);
    return result == CODE_WRITTEN && !synchronize_cpus() ? CODE_REFUSED : result;
}

struct twin {
    const struct place *place;
    uintptr_t page;
    void *copy;
};

// Maps the page from its file once more, so that /proc/self/maps will still name the file. The file's start
// holds its build id, which tells whether it is still the one that was loaded.
static long map_twin(void *argument)
{
    struct twin *twin = argument;
    const struct place *place = twin->place;
    const Elf64_Phdr *segment = elf_image_segment(&place->image, twin->page + PAGE - 1);
    segment = segment ? segment : elf_image_segment(&place->image, twin->page);
    long fd = segment
                  ? SYS(openat, AT_FDCWD, modules_get(place->module)->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                  : -ENOENT;
    if (fd < 0)
        return fd;
    char start[1024];
    uintptr_t offset = twin->page - place->image.bias - segment->p_vaddr + segment->p_offset;
    bool is_same = SYS(read, fd, start, sizeof start) == sizeof start &&
                   memcmp(start, (const void *)place->start, sizeof start) == 0 &&
                   SYS(pread64, fd, start, 1, offset) == 1;
    long copy = is_same ? SYS(mmap, 0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, offset) : -ENOENT;
    SYS(close, fd);
    twin->copy = (void *)copy;
    return sys_failed(copy) ? copy : 0;
}

// The kernel puts a changed copy in the page's place, and a thread that needs the page meanwhile waits.
static enum code_result swap_page(const struct code_edit *edit)
{
    struct place place;
    struct twin twin = {&place, edit->address & -(uintptr_t)PAGE, NULL};
    if (!lies_in_one(edit->address, edit->size, PAGE) || !modules_find_lasting(edit->address, &place) ||
        descriptors_lend(map_twin, &twin) != 0)
        return CODE_LEFT;
    memcpy(twin.copy, (const void *)twin.page, PAGE);
    memcpy((char *)twin.copy + edit->address % PAGE, edit->bytes, edit->size);
    if (SYS(mprotect, twin.copy, PAGE, RUNNABLE) == 0 &&
        !sys_failed(SYS(mremap, twin.copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, twin.page)))
        return CODE_WRITTEN;
    SYS(munmap, twin.copy, PAGE);
    return CODE_REFUSED;
}

// Only a store within one aligned word is promised to reach another CPU's instruction fetch whole. One within
// a cache line is not enough: AMD's Zen tears it at 32 bytes.
enum code_result code_change(const struct code_edit *edit)
{
    // Writable code is the program's own to change.
    if (is_writable(edit->address) || is_writable(edit->address + edit->size - 1))
        return CODE_LEFT;
    enum code_result result = process_has_one_thread() || lies_in_one(edit->address, edit->size, WORD)
                                  ? write_in_place(edit->address, edit->bytes, edit->size)
                                  : swap_page(edit);
    if (result == CODE_WRITTEN)
        synchronize_cpus();
    return result;
}
