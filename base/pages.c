#include "base/pages.h"
#include "base/sys.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

static atomic_size_t held_bytes, peak_bytes;

void pages_count(size_t size)
{
    size_t held = atomic_fetch_add(&held_bytes, size) + size;
    if (held > peak_bytes)
        peak_bytes = held;
}

void *pages_get(size_t size)
{
    long pages = SYS(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sys_failed(pages))
        return NULL;
    pages_count(size);
    return (void *)pages;
}

void pages_put(void *pages, size_t size)
{
    if (pages && SYS(munmap, pages, size) == 0)
        atomic_fetch_sub(&held_bytes, size);
}

// The kernel reads the new mask before it looks at the invalid request.
bool pages_can_read(uintptr_t address)
{
    uintptr_t word = address & -sizeof(uint64_t);
    return word && SYS(rt_sigprocmask, -1, word, 0, sizeof(uint64_t)) == -EINVAL;
}

bool pages_are_plentiful(void)
{
    enum { ADDRESS_SPACE_SHARE = 4 };
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_AS, 0, &limit);
    return held_bytes < limit.rlim_cur / ADDRESS_SPACE_SHARE;
}

const atomic_size_t *pages_peak_bytes(void)
{
    return &peak_bytes;
}
