// A static program for which there is no libunwind: its archive is missing, or is not position-independent.
#include "runtime/unwind/library.h"

bool unwind_library_load(struct unwind_library *library, struct unwind_index *executable)
{
    (void)library;
    (void)executable;
    return false;
}
