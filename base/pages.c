#include "base/pages.h"
#include "base/sys.h"

#include <stdatomic.h>
#include <sys/mman.h>

static atomic_size_t held_bytes, peak_bytes;

static void *account(long result, size_t added)
{
    if (sys_failed(result))
        return NULL;
    size_t held = atomic_fetch_add(&held_bytes, added) + added;
    if (held > peak_bytes)
        peak_bytes = held;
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

void pages_put(void *pages, size_t size)
{
    if (pages && SYS(munmap, pages, size) == 0)
        atomic_fetch_sub(&held_bytes, size);
}

size_t pages_peak_bytes(void)
{
    return peak_bytes;
}
