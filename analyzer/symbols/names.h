// names.h: from the names that compilers make to those that programmers wrote. The caller frees each result.
#pragma once
#include <stdbool.h>

// How to read a symbol that is mangled neither as C++ nor as Rust.
enum name_language {
    NAME_C,
    NAME_FORTRAN,
    NAME_ADA,
    NAME_VERBATIM, // Go and generated code, whose symbols are the source's names.
};

// "_ZNSt6vectorIiSaIiEE9push_backERKi" gives "std::vector<>::push_back", and "__grid_MOD_step" "step".
char *name_short(const char *symbol, enum name_language language);
// The same shortening, for a C++ name that is not mangled.
char *name_shorten(const char *qualified);
// With all template arguments and parameters, but no return type. NULL if the symbol is not mangled.
char *name_signature(const char *symbol);
// As c++filt prints it, with parameters; a copy if it is not mangled.
char *name_demangled(const char *symbol);
// Selects the scheme that name_demangled assumes, by c++filt's name for it. False if there is none such.
bool name_set_demangling_style(const char *style);

// The symbol of the function that the compiler derived this one from: "step.constprop.0.isra.0" gives "step".
// It also undoes thunks, the parts of a coroutine and the body that Fortran's entry points share.
char *name_origin(const char *symbol);

enum name_role {
    NAME_WHOLE, // Entering it is a call of its function.
    NAME_PART,  // A cold part, an OpenMP body, a resumed coroutine: entering it is no call.
    NAME_REST,  // gcc's ".part": what remains after a head, often a quick test, was split off.
    NAME_HOOK,  // Counts calls for a profiler.
};
enum name_role name_role(const char *symbol);
// Whether this is a piece of a function that the compiler moved out and describes as a function of its own.
bool name_is_outlined_body(const char *symbol);
bool name_is_mcount(const char *symbol); // What -pg calls, on any system.

// The symbols of one C++ function, innermost first. Each may pass a call on to one of an inner layer.
enum name_layer {
    LAYER_NONE,
    LAYER_BODY,     // What a thunk leads to, or the constructor or destructor that the variants share.
    LAYER_BASE,     // Leaves out virtual bases.
    LAYER_COMPLETE, // Includes them.
    LAYER_DELETING, // Also frees, or allocates, the object.
    LAYER_RESULT_THUNK,
    LAYER_THUNK,
    LAYER_DELETING_THUNK,
    LAYER_COUNT,
};
enum name_layer name_layer(const char *symbol);

// Whether a short name is start-up code or in a name space kept for the compiler and its libraries.
bool name_is_reserved(const char *name);
// Whether nothing ever calls this symbol, because Go starts its stacks with it.
bool name_is_stack_base(const char *symbol);
// Whether a source file or a library belongs to the system or a toolchain, judged by its path.
bool path_is_system_source(const char *path);
bool path_is_system_library(const char *path);
