// names.h: from the names that compilers make to those that programmers wrote. The caller frees each result.
#pragma once
#include <stdbool.h>

// "step.constprop.0.isra.0" gives "step". Other names come back unchanged.
char *name_without_clone_suffix(const char *symbol);
// "_ZNSt6vectorIiSaIiEE9push_backERKi" gives "std::vector<>::push_back", and "__grid_MOD_step"
// "step". A trailing underscore is dropped only if `fortran` is set.
char *name_short(const char *symbol, bool fortran);
// The same shortening, for a C++ name that is not mangled.
char *name_shorten(const char *qualified);
// Whether this is a piece of a function that the compiler moved out for OpenMP's threads to run.
bool name_is_openmp_body(const char *symbol);
// Whether a short name is start-up code or in a name space kept for the compiler and its libraries.
bool name_is_reserved(const char *name);
// As c++filt prints it, with parameters; a copy if it is not mangled.
char *name_demangled(const char *symbol);
// Selects the scheme that name_demangled assumes, by c++filt's name for it. False if there is none such.
bool name_set_demangling_style(const char *style);

// Whether a source file or a library belongs to the system or a toolchain, judged by its path.
bool path_is_system_source(const char *path);
bool path_is_system_library(const char *path);
