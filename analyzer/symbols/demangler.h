// demangler.h: what this folder uses of libiberty's demangle.h, which toolchains outside the distributions,
// such as conda-forge's, leave out.
#pragma once

enum {
    DMGL_PARAMS = 1,
    DMGL_ANSI = 2,
    DMGL_RET_DROP = 1 << 6,
    DMGL_AUTO = 1 << 8,
    DMGL_NO_RECURSE_LIMIT = 1 << 18
};
enum demangling_styles { no_demangling = -1, unknown_demangling };
enum gnu_v3_ctor_kinds {
    gnu_v3_complete_object_ctor = 1,
    gnu_v3_base_object_ctor,
    gnu_v3_complete_object_allocating_ctor,
    gnu_v3_unified_ctor,
};
enum gnu_v3_dtor_kinds {
    gnu_v3_deleting_dtor = 1,
    gnu_v3_complete_object_dtor,
    gnu_v3_base_object_dtor,
    gnu_v3_unified_dtor,
};

char *cplus_demangle(const char *mangled, int options);
char *ada_demangle(const char *mangled, int options); // Gives "<mangled>" if it cannot.
enum demangling_styles cplus_demangle_name_to_style(const char *name);
enum demangling_styles cplus_demangle_set_style(enum demangling_styles style);
enum gnu_v3_ctor_kinds is_gnu_v3_mangled_ctor(const char *name); // 0 if it is none.
enum gnu_v3_dtor_kinds is_gnu_v3_mangled_dtor(const char *name);
