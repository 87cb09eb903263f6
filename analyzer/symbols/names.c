#include "analyzer/symbols/names.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <ctype.h>

// From libiberty. Toolchains outside the distributions, such as conda-forge's, leave out its demangle.h.
enum { DMGL_PARAMS = 1, DMGL_ANSI = 2, DMGL_AUTO = 1 << 8, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
enum demangling_styles { no_demangling = -1, unknown_demangling };
char *cplus_demangle(const char *mangled, int options);
enum demangling_styles cplus_demangle_name_to_style(const char *name);
enum demangling_styles cplus_demangle_set_style(enum demangling_styles style);

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_clone_suffix(const char *suffix)
{
    static const char *const words[] = {
        "isra",       "part",
        "cold",       "constprop",
        "clone",      "lto_priv",
        "llvm",       "_omp_fn",
        "_omp_cpyfn", "_loopfn",
        "simdclone",  "omp_outlined",
        "localalias", "omp_outlined_debug__",
        "__uniq",     "specialized",
        "__part",     "actor",
        "resume",     "destroy",
        "cleanup",
    };
    size_t length = strcspn(suffix, ".");
    if (length > 0 && strspn(suffix, "0123456789") == length)
        return true;
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (strlen(words[i]) == length && starts_with(suffix, words[i]))
            return true;
    return false;
}

char *name_without_clone_suffix(const char *symbol)
{
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
        if (dot > symbol && is_clone_suffix(dot + 1))
            return xstrndup(symbol, dot - symbol);
    return xstrdup(symbol);
}

bool name_is_openmp_body(const char *symbol)
{
    return strstr(symbol, "._omp_") || strstr(symbol, ".omp_") || starts_with(symbol, ".omp.");
}

// The length of an operator's name such as "operator<<" at `at`, whose brackets pair with nothing; else 0.
static size_t operator_length(const char *text, const char *at)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                        "<=",  ">=",  "->",  "()",  "<",  ">"};
    if (!starts_with(at, "operator") || (at > text && is_word_char(at[-1])))
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
        if (starts_with(at + strlen("operator"), signs[i]))
            return strlen("operator") + strlen(signs[i]);
    return 0;
}

// Past the bracket that closes the one at `at`. Within round ones, < and > may be comparisons.
static const char *skip_brackets(const char *text, const char *at)
{
    int round = 0, angle = 0;
    do {
        size_t length = operator_length(text, at);
        if (length == 0) {
            round += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
            if (round == 0)
                angle += (*at == '<') - (*at == '>');
        }
        at += MAX(length, 1);
    } while (*at && (round > 0 || angle > 0));
    return at;
}

static const char *skip_any(const char *at, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(at, texts[i]))
            at += strlen(texts[i]);
    return at;
}

// Past whatever at `at` a short name leaves out altogether.
static const char *skip_noise(const char *text, const char *at)
{
    static const char *const scopes[] = {"(anonymous namespace)::", "__cxx11::", "__1::"};
    static const char *const qualifiers[] = {" const", " volatile", " &", "&"};
    const char *past =
        at == text || at[-1] == ':' || at[-1] == ' ' ? skip_any(at, scopes, ARRAY_SIZE(scopes)) : at;
    if (past != at)
        return past;
    if (starts_with(at, "[abi:") && strchr(at, ']'))
        return strchr(at, ']') + 1;
    if (*at == '(')
        return skip_any(skip_brackets(text, at), qualifiers, ARRAY_SIZE(qualifiers));
    return at;
}

// Brief arguments tell sum<int> from sum<double>. Long ones only bury the name.
static const char *shorten_arguments(const char *text, const char *at, FILE *out)
{
    enum { LONGEST_KEPT = 18 };
    const char *end = skip_brackets(text, at);
    if (end - at <= LONGEST_KEPT && at + 1 + strcspn(at + 1, "<>({$") == end - 1)
        fwrite(at, 1, end - at, out);
    else
        fputs("<>", out);
    return end;
}

// gcc's lambdas demangle as "{lambda(int)#1}", and clang's local ones as "$_0".
static const char *shorten_lambda(const char *text, const char *at, FILE *out)
{
    at = *at == '{' ? skip_brackets(text, at) : at + 2 + strspn(at + 2, "0123456789");
    fputs("{lambda}", out);
    if (!starts_with(at, "::operator()"))
        return at;
    at += strlen("::operator()");
    return *at == '<' ? skip_brackets(text, at) : at;
}

char *name_shorten(const char *qualified)
{
    char *name = NULL;
    size_t size;
    FILE *out = open_memstream(&name, &size);
    if (!out)
        xmalloc_failed(BUFSIZ);
    for (const char *at = qualified; *at;) {
        size_t length = operator_length(qualified, at);
        const char *past = skip_noise(qualified, at);
        if (past != at) {
            at = past;
        } else if (starts_with(at, "{lambda") || (starts_with(at, "$_") && isdigit((unsigned char)at[2]))) {
            at = shorten_lambda(qualified, at, out);
        } else if (*at == '<') {
            at = shorten_arguments(qualified, at, out);
        } else {
            fwrite(at, 1, MAX(length, 1), out);
            at += MAX(length, 1);
        }
    }
    fclose(out);
    return name;
}

static char *demangle(const char *symbol, int options)
{
    // The demangler's own limit refuses names that the standard library really has. Its stack grows with
    // the name, so the limit stays for absurd ones.
    enum { LONGEST_UNLIMITED = 16384 };
    return cplus_demangle(symbol, options | (strlen(symbol) < LONGEST_UNLIMITED ? DMGL_NO_RECURSE_LIMIT : 0));
}

static char *plain_fortran_name(const char *symbol, bool fortran)
{
    const char *in_module = starts_with(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    if (in_module && in_module[strlen("_MOD_")])
        return xstrdup(in_module + strlen("_MOD_"));
    if (strcmp(symbol, "MAIN__") == 0)
        return xstrdup("MAIN");
    size_t length = strlen(symbol);
    return xstrndup(symbol,
                    length - (fortran && isalpha((unsigned char)symbol[0]) && symbol[length - 1] == '_'));
}

char *name_short(const char *symbol, bool fortran)
{
    const char *plt = ends_with(symbol, "@plt") ? "@plt" : "";
    AUTO_FREE char *bare = xstrndup(symbol, strlen(symbol) - strlen(plt));
    AUTO_FREE char *base = name_without_clone_suffix(bare);
    AUTO_FREE char *qualified = demangle(base, DMGL_AUTO | DMGL_ANSI);
    AUTO_FREE char *name = qualified ? name_shorten(qualified) : plain_fortran_name(base, fortran);
    return concat(name, plt, NULL);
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
