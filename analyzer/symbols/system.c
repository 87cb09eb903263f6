// system.c: tells the code of the system and its toolchains from the user's, by name or by path.
#include "analyzer/symbols/names.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <fnmatch.h>

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

bool name_is_reserved(const char *name)
{
    static const char *const prefixes[] = {"std::",    "operator new", "operator delete", "_dl_", "_IO_",
                                           "_Unwind_", "_gfortran",    "GOMP_",           "ada.", "system.",
                                           "gnat.",    "interfaces.",  "runtime."};
    static const char *const start_up[] = {
        "_start",
        "_init",
        "_fini",
        "frame_dummy",
        "register_tm_clones",
        "deregister_tm_clones",
        "call_weak_fn",
        "atexit",
        "at_quick_exit",
        "pthread_atfork",
        "execute_native_thread_routine",
    };
    if (starts_with(name, "__"))
        return !starts_with(name, "__static_initialization") && !starts_with(name, "__cxx_global_");
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    for (size_t i = 0; i < ARRAY_SIZE(start_up); i++)
        if (strcmp(name, start_up[i]) == 0)
            return true;
    return false;
}

bool name_is_stack_base(const char *symbol)
{
    static const char *const bases[] = {"runtime.goexit", "runtime.goexit.abi0", "runtime.mstart*",
                                        "runtime.mcall",  "runtime.rt0_go*",     "runtime.clone*"};
    return starts_with(symbol, "runtime.") && matches_any(symbol, bases, ARRAY_SIZE(bases));
}

bool path_is_system_source(const char *path)
{
    static const char *const headers[] = {
        "/usr/include/*",       "/usr/local/include/*",    "/usr/lib/*",       "/usr/lib64/*",
        "/usr/*-*-*/include/*", "*/include/c++/*",         "*/lib/gcc/*",      "*/lib/clang/*",
        "/nix/store/*",         "*/sysroot/usr/include/*", "*<built-in>",      "/rustc/*",
        "/rust/deps/*",         "*/lib/rustlib/*",         "/usr/src/rustc-*", "/usr/share/go-*",
        "/usr/local/go/*",
    };
    // Toolchains often ship their static libraries with debug information.
    static const char *const libraries[] = {"*/libgcc/*",        "*/libstdc++-v3/*", "*/libgfortran/*",
                                            "*/libsanitizer/*",  "*/newlib/libc/*",  "*/newlib/libm/*",
                                            "*/mingw-w64-crt/*", "*/sysdeps/*.S"};
    return matches_any(path, headers, ARRAY_SIZE(headers)) ||
           matches_any(path, libraries, ARRAY_SIZE(libraries));
}

bool path_is_system_library(const char *path)
{
    static const char *const folders[] = {
        "/lib/*",           "/lib32/*",     "/lib64/*",         "/usr/lib/*",
        "/usr/lib32/*",     "/usr/lib64/*", "/usr/local/lib/*", "/usr/local/lib64/*",
        "/usr/*-*-*/lib/*", "/nix/store/*", "/gnu/store/*",
    };
    // On clusters and under conda, compilers and MPI are installed anywhere.
    static const char *const names[] = {
        "ld-linux*",       "linux-vdso*",     "[[]vdso]",      "libc.so*",      "libm.so*",
        "libmvec.so*",     "libpthread.so*",  "libstdc++.so*", "libc++.so*",    "libc++abi.so*",
        "libgcc_s.so*",    "libgomp.so*",     "libomp.so*",    "libiomp5.so*",  "libgfortran.so*",
        "libquadmath.so*", "lib[atl]san.so*", "libubsan.so*",  "libclang_rt.*", "libmpi.so*",
        "libmpi_*.so*",    "libopen-*.so*",   "libopenblas*",  "libmkl_*",      "libunwind*.so*",
        "libhprof*.so*",   "libgnat*.so*",    "libgnarl*.so*", "libstd-*.so",
    };
    return matches_any(path, folders, ARRAY_SIZE(folders)) ||
           matches_any(lbasename(path), names, ARRAY_SIZE(names));
}
