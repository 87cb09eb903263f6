// tool.h: runs a compiler or an assembler. PATH is searched as a shell does.
#pragma once
#include "analyzer/util/memory.h"
#include "base/error.h"

typedef ARRAY(const char *) word_list;

// Adds the words up to a NULL.
void words_append(word_list *words, char *const *more);
// Runs the command in the C locale, and returns all that it printed, or NULL if it failed. `input` is a
// descriptor for its standard input, or -1 for none. The caller frees the result.
char *tool_output(word_list *command, int input);
// Becomes the command, or fails.
MUST_CHECK bool tool_execute(word_list *command, struct error *err);
