// modules.h: which executable or library an address lies in. A module keeps its number for the life of the
// process, wherever and however often it is loaded. Signal-safe, lock-free and fit for hooks, unless marked.
#pragma once
#include "base/buffer.h"
#include "gmon/file.h"
#include "runtime/core/elf_image.h"
#include "runtime/core/frame.h"

#include <stdatomic.h>

enum { MODULE_EXECUTABLE = 1, MODULE_LIMIT = 4096 };

// Where a module is loaded now, up to the end of its code. Older linkers leave 2 MiB before the data, where
// the kernel may put other libraries.
struct place {
    uintptr_t start, size;
    uint32_t module;
    struct elf_image image;
};

struct module_row {
    _Atomic uint64_t identity; // Set last; 0 until then.
    struct gmon_module facts;
    struct elf_symbols exports; // For when its file is gone. They stay readable for the life of the process.
};

// Rows are only added. Two threads may add the same module at once, which readers of the file allow.
struct module_table {
    atomic_uint count;                    // It can pass the limit; see module_table_count.
    uint32_t lasting_count;               // Of those that were loaded at the start, which come first.
    uintptr_t executable_start;           // Its lowest link-time address.
    struct module_row rows[MODULE_LIMIT]; // Row 0 is unused.
};

extern struct module_table module_table;

// Numbers run from 1 to this.
static inline uint32_t module_table_count(const struct module_table *table)
{
    uint32_t count = table->count;
    return count < MODULE_LIMIT ? count : MODULE_LIMIT - 1;
}

// NULL while the module is being added.
static inline const struct module_row *module_table_row(const struct module_table *table, uint32_t module)
{
    return table->rows[module].identity ? &table->rows[module] : NULL;
}

// Not signal-safe. Notes what was loaded at the start, which stays.
void modules_start(void);
// Not signal-safe. Several copies of the runtime can meet in one process, and only the first one works.
bool modules_first_runtime_is_this_one(void);

// The caller must know that the address is not being unloaded.
bool modules_find(uintptr_t address, struct place *place);
bool modules_find_lasting(uintptr_t address, struct place *place); // Among those loaded at the start.
const struct place *modules_lasting(size_t *count);                // Those, in the loader's order.
const struct place *modules_executable(void);
const struct gmon_module *modules_get(uint32_t module); // NULL while it is being added.

static inline bool modules_may_be_unloaded(uint32_t module)
{
    return module > module_table.lasting_count;
}

static inline bool place_holds(const struct place *place, uintptr_t address)
{
    return address - place->start < place->size;
}

static inline frame_t place_frame(const struct place *place, uintptr_t address)
{
    return frame_make(place->module, address - place->image.bias);
}

frame_t modules_frame(uintptr_t address);

static inline bool modules_is_runtime_code(uintptr_t address)
{
    __attribute__((visibility("hidden"))) extern const char code_start[],
        code_end[]; // From runtime/entry/link/object.ld.
    return address >= (uintptr_t)code_start && address < (uintptr_t)code_end;
}
