#include "runtime/unwind/stack.h"
#include "base/pages.h"

enum { SMALLEST_PAGE = 4096, LARGEST_GROWTH = 1 << 30 };

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)SMALLEST_PAGE;
}

// A stack pointer is in the thread's own stack if no hole lies between it and the part already known.
void stack_bounds_extend(struct stack_bounds *bounds, uintptr_t sp)
{
    bounds->high = page_of(bounds->high + SMALLEST_PAGE - 1);
    if (sp >= bounds->low || sp < bounds->floor || bounds->low - sp > LARGEST_GROWTH)
        return;
    for (uintptr_t page = page_of(sp); page < bounds->low; page += SMALLEST_PAGE)
        if (!pages_can_read(page)) {
            bounds->floor = page + SMALLEST_PAGE;
            return;
        }
    bounds->low = page_of(sp);
}

bool stack_probe(struct stack_reader *reader, uintptr_t address)
{
    uintptr_t page = page_of(address);
    if (!page || (page != reader->probed_page && !pages_can_read(page)))
        return false;
    reader->probed_page = page;
    return true;
}
