#include "runtime/store/live.h"
#include "runtime/unwind/walk.h"

static struct region_table region_table;
struct block_store block_store;

struct store store = {
    .process = &process,
    .modules = &module_table,
    .arcs = &arcs_shared,
    .regions = &region_table,
    .blocks = &block_store,
    .metrics[SOURCE_CLOCK] = {.name = "clock", .flags = GMON_EVENT_CLOCK | GMON_EVENT_UNASKED}};

__attribute__((section(STORE_ANCHOR_SECTION))) struct store_anchor store_anchor = {STORE_LAYOUT, &store};

THREAD_LOCAL struct thread *this_thread;

// A function that the runtime, the kernel or makecontext entered has no caller.
struct arc_names arcs_name(uintptr_t site, uintptr_t hook, uintptr_t function)
{
    bool is_called = !modules_is_runtime_code(site) && !walk_is_trampoline(site);
    return (struct arc_names){modules_frame(hook), is_called ? modules_frame(site) : 0,
                              modules_frame(function)};
}
