#include "base/pages.h"
#include "base/sys.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

static atomic_size_t held_bytes, peak_bytes;

void pages_count(size_t size)
{
    size_t held = atomic_fetch_add(&held_bytes, size) + size;
    if (held > peak_bytes)
        peak_bytes = held;
}

static void *account(long result, size_t added)
{
    if (sys_failed(result))
        return NULL;
    pages_count(added);
    return (void *)result;
}

void *pages_get(size_t size)
{
    return account(SYS(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
}

void *pages_grow(void *pages, size_t old_size, size_t new_size)
{
    if (!pages)
        return pages_get(new_size);
    return account(SYS(mremap, pages, old_size, new_size, MREMAP_MAYMOVE), new_size - old_size);
}

void *pages_reserve(size_t size)
{
    long pages =
        SYS(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!sys_failed(pages))
        SYS(madvise, pages, size, MADV_NOHUGEPAGE);
    return account(pages, 0);
}

void pages_release(void *pages, size_t size, size_t counted)
{
    if (pages && SYS(munmap, pages, size) == 0)
        atomic_fetch_sub(&held_bytes, counted);
}

void pages_put(void *pages, size_t size)
{
    pages_release(pages, size, size);
}

// The kernel reads the new mask before it looks at the invalid request.
bool pages_can_read(uintptr_t address)
{
    uintptr_t word = address & -sizeof(uint64_t);
    return word && SYS(rt_sigprocmask, -1, word, 0, sizeof(uint64_t)) == -EINVAL;
}

size_t pages_peak_bytes(void)
{
    return peak_bytes;
}
