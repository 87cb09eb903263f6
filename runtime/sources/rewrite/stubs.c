#include "runtime/sources/rewrite/stubs.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/core/modules.h"

#include <assert.h>
#include <sys/mman.h>

static_assert(sizeof(struct stub) == STUB_SIZE && offsetof(struct stub, call.hook) == STUB_HOOK,
              "layout.h is out of date");

enum { PAGE = 4096, AREA_LIMIT = SLOT_KEY_COPIES, AREA_STUBS = 8160, REACH = 1 << 30 };

// The first page is data, since a store close to running code empties the CPU's pipeline.
struct area {
    _Atomic uintptr_t key;
    atomic_size_t count;
    _Alignas(PAGE) struct stub stubs[AREA_STUBS];
};

static _Atomic(struct area *) areas[AREA_LIMIT];

static bool is_near(uintptr_t area, uintptr_t hook)
{
    return area - hook + REACH < 2 * (uintptr_t)REACH;
}

// Below the module, because the heap grows upwards from the executable. Where that is taken the kernel
// chooses a place, which is near the libraries.
static long map_near(uintptr_t hook, size_t areas_before)
{
    struct place place;
    size_t size = sizeof(struct area), distance = (areas_before + 1) * size;
    bool has_room_below = modules_find_lasting(hook, &place) && place.start > distance;
    uintptr_t wish = has_room_below ? (place.start - distance) & -(uintptr_t)PAGE : 0;
    long area = SYS(mmap, wish, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sys_failed(area))
        return 0;
    if (is_near((uintptr_t)area, hook) && SYS(mprotect, area, PAGE, PROT_READ | PROT_WRITE) == 0)
        return area;
    SYS(munmap, area, size);
    return 0;
}

static struct area *area_for(uintptr_t hook)
{
    for (size_t i = 0; i < AREA_LIMIT; i++) {
        if (!areas[i]) {
            areas[i] = (struct area *)map_near(hook, i);
            if (areas[i])
                slots_add_key(&areas[i]->key);
            return areas[i];
        }
        if (areas[i]->count < AREA_STUBS && is_near((uintptr_t)areas[i], hook))
            return areas[i];
    }
    return NULL;
}

enum code_result stubs_add(const struct hook_call *call, struct slot_group group, uintptr_t function,
                           const struct stub **out)
{
    struct area *area = area_for(call->hook);
    if (!area)
        return CODE_LEFT;
    *out = &area->stubs[area->count];
    struct stub draft = {.call = *call, .group = group};
    cpu_write_stub(&draft, (uintptr_t)*out, function, &area->key);
    enum code_result result = code_add((uintptr_t)*out, &draft, sizeof draft);
    if (result == CODE_WRITTEN) {
        area->count++;
        pages_count(sizeof draft);
    }
    return result;
}

const struct stub *stubs_find(uintptr_t address)
{
    for (size_t i = 0; i < AREA_LIMIT && areas[i]; i++) {
        size_t index = (address - (uintptr_t)areas[i]->stubs) / sizeof(struct stub);
        if (index < areas[i]->count)
            return &areas[i]->stubs[index];
    }
    return NULL;
}

uintptr_t stubs_exit(uintptr_t address)
{
    const struct stub *stub = stubs_find(address);
    return stub ? stub->call.hook : 0;
}

void stubs_visit(void (*visit)(const struct stub *stub))
{
    for (size_t i = 0; i < AREA_LIMIT && areas[i]; i++)
        for (size_t index = 0; index < areas[i]->count; index++)
            visit(&areas[i]->stubs[index]);
}
