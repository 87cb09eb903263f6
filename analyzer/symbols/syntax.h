// syntax.h: finds the way through a demangled name, for the files of this folder that rewrite one.
#pragma once
#include <stdbool.h>
#include <stddef.h>

// The length of an operator's name such as "operator<<" at `at`, whose brackets pair with nothing; else 0.
size_t syntax_operator_length(const char *text, const char *at);
// Past the bracket that closes the one at `at`, or at the end of the text if there is none.
const char *syntax_skip_brackets(const char *text, const char *at);
// Past an anonymous or inline name space or an ABI tag at `at`; else `at`.
const char *syntax_skip_noise(const char *text, const char *at);
// Past any "const", "volatile", "&" and "&&" after a list of parameters.
const char *syntax_skip_qualifiers(const char *at);
// Whether a list in brackets is so short and plain that it does not bury the name.
bool syntax_is_brief(const char *start, const char *end);
