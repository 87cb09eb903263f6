// A library finds its hooks in the first object that has them. Usually that is the runtime, but with
// RTLD_DEEPBIND it is libc, and after dlmopen another libc. For dynamic programs only.
//
// dlopen searches where its caller would, so it cannot be wrapped. Each CPU's loading.S asks a function here
// where to go, and jumps there.
#include "runtime/core/cpu.h"
#include "runtime/core/process.h"
#include "runtime/core/redirect.h"
#include "runtime/entry/interpose/real.h"

#include <link.h>
#include <string.h>

void *loading_route_dlopen(const char *name, int flags);
void *loading_route_dlmopen(Lmid_t space, const char *name, int flags);

// Where the program's own calls of a function go, if it is one of those by which a library is profiled.
static void *replacement_for(const char *name)
{
    static const char *const hooks[] = {"mcount",     "_mcount",
                                        "__fentry__", "__cyg_profile_func_enter",
                                        "moncontrol", "_dl_mcount_wrapper_check"};
    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++)
        if (strcmp(name, hooks[i]) == 0)
            return dlsym(RTLD_DEFAULT, name);
    return NULL;
}

static void overwrite(const struct elf_image *image, const void *word, uintptr_t value)
{
    if (!redirect_word(image, word, value))
        process.flags |= GMON_PROCESS_CALLS_MISSED;
}

// From now on, whoever finds a hook in libc gets the runtime's.
static void redirect_libc(void)
{
    static atomic_bool is_done;
    struct place libc;
    if (is_done || !modules_find_lasting((uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc))
        return;
    struct elf_symbols table = elf_image_dynamic_symbols(&libc.image);
    for (const Elf64_Sym *symbol = table.symbols; symbol < table.symbols + table.count; symbol++) {
        void *hook = symbol->st_shndx != SHN_UNDEF ? replacement_for(table.strings + symbol->st_name) : NULL;
        if (hook)
            overwrite(&libc.image, &symbol->st_value, (uintptr_t)hook - libc.image.bias);
    }
    is_done = true;
}

void *loading_route_dlopen(const char *name, int flags)
{
    (void)name;
    if (flags & RTLD_DEEPBIND && process_is_profiled())
        redirect_libc();
    return real_loader_functions()->dlopen;
}

// Returns whether any of the relocations was for a hook.
static bool redirect_relocations(const struct elf_image *image, int64_t table_tag, int64_t size_tag)
{
    const Elf64_Rela *entries = elf_image_dynamic_address(image, table_tag);
    const Elf64_Sym *symbols = elf_image_dynamic_address(image, DT_SYMTAB);
    const char *strings = elf_image_dynamic_address(image, DT_STRTAB);
    size_t count =
        entries && symbols && strings ? elf_image_dynamic_value(image, size_tag) / sizeof *entries : 0;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
        uint32_t type = ELF64_R_TYPE(entries[i].r_info);
        bool is_import =
            symbol->st_shndx == SHN_UNDEF && (type == CPU_GOT_RELOCATION || type == CPU_PLT_RELOCATION);
        void *hook = is_import ? replacement_for(strings + symbol->st_name) : NULL;
        if (hook)
            overwrite(image, (const void *)(image->bias + entries[i].r_offset), (uintptr_t)hook);
        any |= hook != NULL;
    }
    return any;
}

// Its constructors have run by now. Every library has one that is the compiler's own.
static void redirect_library(const struct link_map *library)
{
    struct place place;
    if (!modules_find((uintptr_t)library->l_ld, &place))
        return;
    bool has_hooks = redirect_relocations(&place.image, DT_RELA, DT_RELASZ);
    has_hooks |= redirect_relocations(&place.image, DT_JMPREL, DT_PLTRELSZ);
    if (has_hooks && elf_image_dynamic_value(&place.image, DT_INIT_ARRAYSZ) > sizeof(void *))
        process.flags |= GMON_PROCESS_CALLS_MISSED;
}

// The libraries that it brought along follow it in its namespace's list.
static void *open_and_redirect(Lmid_t space, const char *name, int flags)
{
    void *handle = real_loader_functions()->dlmopen(space, name, flags);
    struct link_map *library = NULL;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0)
        for (; library; library = library->l_next)
            redirect_library(library);
    return handle;
}

static bool depends_on_caller(const char *name)
{
    bool has_slash = false;
    for (; name && *name && *name != '$'; name++)
        has_slash |= *name == '/';
    return !has_slash || *name;
}

void *loading_route_dlmopen(Lmid_t space, const char *name, int flags)
{
    if (space == LM_ID_BASE)
        loading_route_dlopen(name, flags);
    else if (process_is_profiled() && !depends_on_caller(name))
        return (void *)open_and_redirect;
    else
        process.flags |= GMON_PROCESS_CALLS_MISSED;
    return real_loader_functions()->dlmopen;
}
