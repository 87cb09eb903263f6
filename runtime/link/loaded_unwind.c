// A dynamic program for which there is no position-independent libunwind to copy: it loads the system's.
#include "runtime/unwind/library.h"

#include <dlfcn.h>

#define QUOTE(name) #name
#define TEXT(name) QUOTE(name)

// Loaded locally, or its _Unwind functions would replace libgcc's and break pthread_exit.
bool unwind_library_load(struct unwind_library *library, struct unwind_index *executable)
{
    (void)executable;
    void *handle = dlopen("libunwind-" TEXT(UNW_TARGET) ".so.8", RTLD_NOW | RTLD_LOCAL);
    bool whole = handle;
#define FIND_IN_LIBRARY(member, function) \
    whole = whole && (library->member = (__typeof__(function) *)dlsym(handle, TEXT(function)));
    UNWIND_FUNCTIONS(FIND_IN_LIBRARY)
    if (!whole)
        dlerror(); // The message is not for the program.
    return whole;
}
