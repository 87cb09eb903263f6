// library.h: the part of libunwind that is used, and the tables to give it. Each way of linking the runtime
// has its own file in runtime/link/ that finds them.
#pragma once
#include "runtime/modules.h"

#include <libunwind.h>

#define unw_search_table UNW_OBJ(dwarf_search_unwind_table)
// Exported, but not in the header.
int unw_search_table(unw_addr_space_t space, unw_word_t address, unw_dyn_info_t *table, unw_proc_info_t *info,
                     int need_unwind_info, void *argument);

#define UNWIND_FUNCTIONS(EACH)                       \
    EACH(create_addr_space, unw_create_addr_space)   \
    EACH(set_caching_policy, unw_set_caching_policy) \
    EACH(init_remote, unw_init_remote)               \
    EACH(step, unw_step)                             \
    EACH(get_reg, unw_get_reg)                       \
    EACH(search_table, unw_search_table)

#define UNWIND_MEMBER(member, function) __typeof__(function) *(member);
struct unwind_library {
    UNWIND_FUNCTIONS(UNWIND_MEMBER)
};

// As in .eh_frame_hdr: sorted pairs of 32-bit offsets from `base`, of a function and of its description.
struct unwind_index {
    uintptr_t base, pairs;
    size_t count;
};

// For the file at `path`, which is loaded as `image`. The pairs live in `list`, which starts empty.
struct unwind_index unwind_index_make(const char *path, const struct elf_image *image, struct buffer *list);

// Not signal-safe. `executable` is filled in where the linker made no index for the executable.
bool unwind_library_load(struct unwind_library *library, struct unwind_index *executable);
