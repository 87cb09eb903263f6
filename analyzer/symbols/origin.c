// origin.c: compilers make several symbols of one function. This tells from a symbol's name which function it
// belongs to, and what part it plays there.
#include "analyzer/symbols/demangler.h"
#include "analyzer/symbols/names.h"
#include "analyzer/symbols/rust.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <ctype.h>

#define DIGITS "0123456789"

static bool is_any_word(const char *text, size_t length, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == length && starts_with(text, words[i]))
            return true;
    return false;
}

static bool is_coroutine_suffix(const char *suffix)
{
    static const char *const words[] = {"actor", "resume", "destroy", "cleanup"};
    return is_any_word(suffix, strcspn(suffix, "."), words, ARRAY_SIZE(words));
}

static bool is_clone_suffix(const char *suffix)
{
    static const char *const words[] = {
        "isra",         "part",
        "cold",         "constprop",
        "clone",        "lto_priv",
        "llvm",         "_omp_fn",
        "_loopfn",      "_omp_cpyfn",
        "simdclone",    "__uniq",
        "omp_outlined", "omp_outlined_debug__",
        "localalias",   "__part",
        "specialized",  "default",
        "resolver",     "ifunc",
    };
    // The versions that the attribute target_clones makes are named after their instruction set.
    static const char *const targets[] = {"arch_", "avx", "sse", "ssse", "fma", "bmi", "popcnt"};
    size_t length = strcspn(suffix, ".");
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        if (starts_with(suffix, targets[i]))
            return true;
    return (length > 0 && strspn(suffix, DIGITS) == length) || is_coroutine_suffix(suffix) ||
           is_any_word(suffix, length, words, ARRAY_SIZE(words));
}

// Rust's older mangling has dots within the name, as in "core..clone..Clone".
static const char *suffixes_of(const char *symbol)
{
    const char *rust_end = rust_legacy_end(symbol);
    return rust_end ? rust_end : symbol;
}

static size_t length_without_suffixes(const char *symbol)
{
    for (const char *dot = strchr(suffixes_of(symbol), '.'); dot; dot = strchr(dot + 1, '.'))
        if (dot > symbol && is_clone_suffix(dot + 1))
            return dot - symbol;
    return strlen(symbol);
}

// Past one of a thunk's adjustments, "hn8_" or "v0_n24_"; NULL if there is none.
static const char *skip_adjustment(const char *at)
{
    int numbers = !at ? 0 : *at == 'h' ? 1 : *at == 'v' ? 2 : 0;
    if (numbers == 0)
        return NULL;
    for (at++; numbers > 0; numbers--, at++) {
        at += strspn(at, "n" DIGITS);
        if (*at != '_')
            return NULL;
    }
    return at;
}

// What follows "_Z" in the symbol that a thunk leads to; NULL if this is no thunk.
static const char *thunk_target(const char *symbol)
{
    if (starts_with(symbol, "_ZTc"))
        return skip_adjustment(skip_adjustment(symbol + strlen("_ZTc")));
    return starts_with(symbol, "_ZT") ? skip_adjustment(symbol + strlen("_ZT")) : NULL;
}

// gcc's parts of a coroutine take a pointer to its frame, whose type is mangled as a length, the coroutine's
// own symbol and ".Frame". NULL if this is no such part.
static char *coroutine_of(const char *symbol)
{
    const char *frame = strstr(symbol, ".Frame.");
    if (!frame || !starts_with(symbol, "_Z"))
        return NULL;
    const char *end = frame + strlen(".Frame");
    for (const char *start = frame - 1; start > symbol; start--) {
        char length[24];
        int digits = snprintf(length, sizeof length, "%td", end - start);
        if (start - symbol > digits && starts_with(start - digits, length) && starts_with(start, "_Z"))
            return xstrndup(start, frame - start);
    }
    return NULL;
}

// gfortran moves the body of a procedure that has ENTRY statements to "master.0.NAME". Returns the length of
// that mark, or 0.
static size_t master_mark_length(const char *symbol)
{
    if (!starts_with(symbol, "master."))
        return 0;
    size_t length = strlen("master.") + strspn(symbol + strlen("master."), DIGITS);
    return length > strlen("master.") && symbol[length] == '.' ? length + 1 : 0;
}

char *name_origin(const char *symbol)
{
    const char *target = thunk_target(symbol);
    char *origin = target ? concat("_Z", target, NULL) : coroutine_of(symbol);
    origin = origin ? origin : xstrdup(symbol + master_mark_length(symbol));
    origin[length_without_suffixes(origin)] = '\0';
    return origin;
}

static bool is_coroutine_part(const char *symbol)
{
    for (const char *dot = strchr(suffixes_of(symbol), '.'); dot; dot = strchr(dot + 1, '.'))
        if (is_coroutine_suffix(dot + 1))
            return starts_with(symbol, "_Z");
    return false;
}

bool name_is_outlined_body(const char *symbol)
{
    return strstr(symbol, "._omp_") || strstr(symbol, ".omp_") || starts_with(symbol, ".omp.") ||
           master_mark_length(symbol) || is_coroutine_part(symbol);
}

// Systems differ in what they put before a hook's name: FreeBSD has ".mcount", and OpenBSD "__mcount".
static bool is_any_hook(const char *symbol, const char *const *hooks, size_t count)
{
    symbol += strspn(symbol, "._");
    return is_any_word(symbol, strcspn(symbol, "@"), hooks, count);
}

bool name_is_mcount(const char *symbol)
{
    static const char *const hooks[] = {"mcount", "fentry__", "gnu_mcount_nc"};
    return is_any_hook(symbol, hooks, ARRAY_SIZE(hooks));
}

enum name_role name_role(const char *symbol)
{
    static const char *const hooks[] = {"mcount_internal", "mcount_private", "cyg_profile_func_enter",
                                        "cyg_profile_func_exit", "dl_mcount_wrapper_check"};
    if (name_is_mcount(symbol) || is_any_hook(symbol, hooks, ARRAY_SIZE(hooks)))
        return NAME_HOOK;
    if (!strchr(symbol, '.'))
        return NAME_WHOLE;
    const char *suffixes = suffixes_of(symbol);
    if (name_is_outlined_body(symbol) || strstr(suffixes, ".cold") || strstr(suffixes, "._loopfn."))
        return NAME_PART;
    return strstr(suffixes, ".part.") ? NAME_REST : NAME_WHOLE;
}

// Saves parsing most symbols: a constructor or destructor is mangled as a letter and a digit, such as "C1".
static bool may_be_variant(const char *symbol)
{
    for (const char *at = symbol; (at = strpbrk(at, "CD")); at++)
        if (isdigit((unsigned char)at[1 + (at[1] == 'I')]))
            return starts_with(symbol, "_Z");
    return false;
}

enum name_layer name_layer(const char *symbol)
{
    bool is_thunk = thunk_target(symbol);
    if (!is_thunk && !may_be_variant(symbol))
        return LAYER_NONE;
    AUTO_FREE char *origin = name_origin(symbol);
    enum gnu_v3_ctor_kinds constructor = is_gnu_v3_mangled_ctor(origin);
    enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(origin);
    if (is_thunk && destructor == gnu_v3_deleting_dtor)
        return LAYER_DELETING_THUNK;
    if (is_thunk)
        return starts_with(symbol, "_ZTch0_") ? LAYER_RESULT_THUNK : LAYER_THUNK;
    if (destructor == gnu_v3_deleting_dtor || constructor == gnu_v3_complete_object_allocating_ctor)
        return LAYER_DELETING;
    if (destructor == gnu_v3_complete_object_dtor || constructor == gnu_v3_complete_object_ctor)
        return LAYER_COMPLETE;
    if (destructor == gnu_v3_base_object_dtor || constructor == gnu_v3_base_object_ctor)
        return LAYER_BASE;
    return constructor || destructor ? LAYER_BODY : LAYER_NONE;
}
