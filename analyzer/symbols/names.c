#include "analyzer/symbols/names.h"

#include "analyzer/symbols/demangler.h"
#include "analyzer/symbols/rust.h"
#include "analyzer/symbols/syntax.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"

#include <ctype.h>

// Brief arguments tell sum<int> from sum<double>. Long ones only bury the name.
static const char *shorten_arguments(const char *text, const char *at, FILE *out)
{
    const char *end = syntax_skip_brackets(text, at);
    if (syntax_is_brief(at, end))
        fwrite(at, 1, end - at, out);
    else
        fputs("<>", out);
    return end;
}

// gcc's lambdas demangle as "{lambda(int)#1}", and clang's local ones as "$_0".
static const char *shorten_lambda(const char *text, const char *at, FILE *out)
{
    at = *at == '{' ? syntax_skip_brackets(text, at) : at + 2 + strspn(at + 2, "0123456789");
    fputs("{lambda}", out);
    if (!starts_with(at, "::operator()"))
        return at;
    at += strlen("::operator()");
    return *at == '<' ? syntax_skip_brackets(text, at) : at;
}

char *name_shorten(const char *qualified)
{
    struct output_file name;
    FILE *out = output_file_open(&name);
    for (const char *at = qualified; *at;) {
        size_t length = syntax_operator_length(qualified, at);
        const char *past = syntax_skip_noise(qualified, at);
        if (past != at) {
            at = past;
        } else if (*at == '(') {
            at = syntax_skip_qualifiers(syntax_skip_brackets(qualified, at));
        } else if (starts_with(at, "{lambda") || (starts_with(at, "$_") && isdigit((unsigned char)at[2]))) {
            at = shorten_lambda(qualified, at, out);
        } else if (starts_with(at, "{closure#")) {
            at = syntax_skip_brackets(qualified, at);
            fputs("{closure}", out);
        } else if (*at == '<') {
            at = shorten_arguments(qualified, at, out);
        } else {
            fwrite(at, 1, MAX(length, 1), out);
            at += MAX(length, 1);
        }
    }
    fclose(out);
    return name.bytes;
}

static char *demangle(const char *symbol, int options)
{
    // The demangler's own limit refuses names that the standard library really has. Its stack grows with
    // the name, so the limit stays for absurd ones.
    enum { LONGEST_UNLIMITED = 16384 };
    bool is_rust = rust_is_symbol(symbol);
    options |= DMGL_AUTO | DMGL_ANSI;
    options |= !is_rust && strlen(symbol) < LONGEST_UNLIMITED ? DMGL_NO_RECURSE_LIMIT : 0;
    char *name = cplus_demangle(symbol, options);
    if (!name || !is_rust)
        return name;
    char *respelled = rust_respell(name);
    free(name);
    return respelled;
}

// "sim__grid__step__2" gives "sim.grid.step".
static char *plain_ada_name(const char *symbol)
{
    AUTO_FREE char *name = ada_demangle(symbol, 0);
    return xstrdup(*name == '<' ? symbol : name);
}

static char *plain_name(const char *symbol, enum name_language language)
{
    if (language == NAME_ADA || starts_with(symbol, "_ada_"))
        return plain_ada_name(symbol);
    const char *in_module = starts_with(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    if (in_module && in_module[strlen("_MOD_")])
        return xstrdup(in_module + strlen("_MOD_"));
    if (strcmp(symbol, "MAIN__") == 0)
        return xstrdup("MAIN");
    bool has_underscore =
        language == NAME_FORTRAN && isalpha((unsigned char)symbol[0]) && ends_with(symbol, "_");
    return xstrndup(symbol, strlen(symbol) - has_underscore);
}

char *name_short(const char *symbol, enum name_language language)
{
    if (language == NAME_VERBATIM && !starts_with(symbol, "_Z"))
        return xstrdup(symbol);
    const char *plt = ends_with(symbol, "@plt") ? "@plt" : "";
    AUTO_FREE char *bare = xstrndup(symbol, strlen(symbol) - strlen(plt));
    AUTO_FREE char *base = name_origin(bare);
    AUTO_FREE char *qualified = demangle(base, 0);
    AUTO_FREE char *name = qualified ? name_shorten(qualified) : plain_name(base, language);
    return concat(name, plt, NULL);
}

char *name_signature(const char *symbol)
{
    return demangle(symbol, DMGL_PARAMS | DMGL_RET_DROP);
}

char *name_demangled(const char *symbol)
{
    // As in binutils, leading dots and a version or "@plt" stand outside the mangled name.
    size_t dots = strspn(symbol, ".$"), end = strcspn(symbol, "@");
    AUTO_FREE char *mangled = xstrndup(symbol + dots, end - dots);
    AUTO_FREE char *plain = cplus_demangle(mangled, DMGL_ANSI | DMGL_PARAMS);
    return plain ? xasprintf("%.*s%s%s", (int)dots, symbol, plain, symbol + end) : xstrdup(symbol);
}

bool name_set_demangling_style(const char *style)
{
    enum demangling_styles chosen = cplus_demangle_name_to_style(style);
    return chosen != unknown_demangling && cplus_demangle_set_style(chosen) == chosen;
}
