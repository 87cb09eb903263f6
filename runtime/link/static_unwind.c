// A private copy of libunwind. A static program usually has no index of its unwind tables.
#include "runtime/unwind/library.h"

bool unwind_library_load(struct unwind_library *library, struct unwind_index *executable)
{
#define TAKE(member, function) .member = function,
    *library = (struct unwind_library){UNWIND_FUNCTIONS(TAKE)};
    const struct elf_image *image = &modules_executable()->image;
    if (elf_image_header(image, PT_GNU_EH_FRAME))
        return true;
    struct buffer kept = {0};
    *executable = unwind_index_make("/proc/self/exe", image, &kept);
    return executable->count;
}
