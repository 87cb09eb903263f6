#include "analyzer/symbols/rust.h"

#include "analyzer/symbols/demangler.h"
#include "analyzer/symbols/syntax.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"

#include <ctype.h>

const char *rust_legacy_end(const char *symbol)
{
    enum { HASH_DIGITS = 16 };
    for (const char *at = symbol; starts_with(symbol, "_ZN") && (at = strstr(at, "17h"));) {
        at += strlen("17h");
        if (strspn(at, "0123456789abcdef") == HASH_DIGITS && at[HASH_DIGITS] == 'E' &&
            (!at[HASH_DIGITS + 1] || at[HASH_DIGITS + 1] == '.'))
            return at + HASH_DIGITS + 1;
    }
    return NULL;
}

bool rust_is_symbol(const char *symbol)
{
    return (starts_with(symbol, "_R") && symbol[2] && strchr("CINMXY", symbol[2])) || rust_legacy_end(symbol);
}

// A method's owner: "<TYPE>", "<TYPE as TRAIT>" or, after a module's path, "<impl TRAIT for TYPE>".
struct owner {
    char *type, *trait; // Each may be NULL.
    const char *rest;   // Of the name.
};

static const char *find_outside_brackets(const char *text, const char *word)
{
    for (const char *at = text; *at; at = strchr("<({", *at) ? syntax_skip_brackets(text, at) : at + 1)
        if (starts_with(at, word))
            return at;
    return NULL;
}

static struct owner owner_of(const char *name)
{
    const char *open = *name == '<' ? name : find_outside_brackets(name, "<impl ");
    const char *end = open ? syntax_skip_brackets(name, open) : NULL;
    if (!open || !starts_with(end, "::"))
        return (struct owner){.rest = name};
    const char *start = open + strlen(starts_with(open, "<impl ") ? "<impl " : "<");
    AUTO_FREE char *inside = xstrndup(start, end - 1 - start);
    const char *as = find_outside_brackets(inside, " as "), *of = find_outside_brackets(inside, " for ");
    if (as)
        return (struct owner){xstrndup(inside, as - inside), xstrdup(as + strlen(" as ")), end};
    if (of)
        return (struct owner){xstrdup(of + strlen(" for ")), xstrndup(inside, of - inside), end};
    return (struct owner){xstrdup(inside), NULL, end};
}

// A tuple goes in square brackets, since round ones would be taken for parameters.
static void put_respelled(const char *text, FILE *out)
{
    for (const char *at = text; *at; at++) {
        if (starts_with(at, "::<"))
            at += strlen("::");
        if (!(starts_with(at, "{{") || starts_with(at, "}}")))
            fputc(*at == '(' ? '[' : *at == ')' ? ']' : *at, out);
    }
}

char *rust_respell(const char *demangled)
{
    struct owner owner = owner_of(demangled);
    struct output_file name;
    FILE *out = output_file_open(&name);
    put_respelled(owner.type ? owner.type : "", out);
    put_respelled(owner.rest, out);
    if (owner.trait)
        fprintf(out, "(as %s)", owner.trait);
    fclose(out);
    free(owner.type);
    free(owner.trait);
    return name.bytes;
}

// Built-in types and type parameters have no crate.
static bool is_of_users_crate(const char *path)
{
    // The standard library, and the crates that it is built from.
    static const char *const standard[] = {
        "core::",      "std::",   "alloc::",       "hashbrown::",         "addr2line::",
        "gimli::",     "adler",   "miniz_oxide::", "rustc_demangle::",    "panic_unwind::",
        "panic_abort", "__rustc", "std_detect::",  "compiler_builtins::",
    };
    if (!path)
        return false;
    path += strspn(path, "&*[(<");
    if (starts_with(path, "mut ") || starts_with(path, "dyn ") || starts_with(path, "const "))
        path = strchr(path, ' ') + 1;
    for (size_t i = 0; i < ARRAY_SIZE(standard); i++)
        if (starts_with(path, standard[i]))
            return false;
    while (isalnum((unsigned char)*path) || *path == '_')
        path++;
    return starts_with(path, "::");
}

bool rust_is_standard(const char *symbol)
{
    AUTO_FREE char *name = rust_is_symbol(symbol) ? cplus_demangle(symbol, DMGL_AUTO) : NULL;
    if (!name || *name != '<')
        return name && !is_of_users_crate(name);
    struct owner owner = owner_of(name);
    bool is_users = is_of_users_crate(owner.type) || is_of_users_crate(owner.trait);
    free(owner.type);
    free(owner.trait);
    return !is_users;
}
