#include "analyzer/symbols/syntax.h"

#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <ctype.h>

size_t syntax_operator_length(const char *text, const char *at)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                        "<=",  ">=",  "->",  "()",  "<",  ">"};
    if (!starts_with(at, "operator") || (at > text && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
        if (starts_with(at + strlen("operator"), signs[i]))
            return strlen("operator") + strlen(signs[i]);
    return 0;
}

// Within round brackets, < and > may be comparisons.
const char *syntax_skip_brackets(const char *text, const char *at)
{
    int round = 0, angle = 0;
    do {
        size_t length = starts_with(at, "->") ? strlen("->") : syntax_operator_length(text, at);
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

const char *syntax_skip_noise(const char *text, const char *at)
{
    static const char *const scopes[] = {"(anonymous namespace)::", "__cxx11::", "__1::"};
    if (starts_with(at, "[abi:") && strchr(at, ']'))
        return strchr(at, ']') + 1;
    return at == text || strchr(": <(", at[-1]) ? skip_any(at, scopes, ARRAY_SIZE(scopes)) : at;
}

const char *syntax_skip_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &", "&"};
    return skip_any(at, qualifiers, ARRAY_SIZE(qualifiers));
}

bool syntax_is_brief(const char *start, const char *end)
{
    enum { LONGEST_BRIEF = 18 };
    const char *closing = *start == '(' ? "<>(){$" : "<>({$";
    return end - start <= LONGEST_BRIEF && start + 1 + strcspn(start + 1, closing) == end - 1;
}
