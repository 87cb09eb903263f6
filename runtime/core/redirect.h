// redirect.h: sends calls between modules to other functions, by changing what the loader has written and
// what it will look up. A call that is not redirected costs nothing. Not signal-safe.
#pragma once
#include "runtime/core/modules.h"

// A function, as the first module that exports its name defines it.
struct redirection {
    const char *name;
    void *wrapper;
    void **real; // Must hold the definition before redirect_calls.
};

// What the loader would find for a name, among the modules that were loaded at the start; or NULL. Unlike
// dlsym it allocates nothing, and never gives a PLT entry. `definer` may be NULL.
void *redirect_find(const char *name, const struct place **definer);
// Redirects calls that are bound already, those bound later, and what dlsym finds. Calls that a module makes
// directly to its own function stay. Call it at the start. False if some could not be redirected.
bool redirect_calls(const struct redirection *list, size_t count);
// Writes a word of a loaded module, even in a read-only page. False if that is forbidden.
bool redirect_word(const struct elf_image *image, const void *word, uintptr_t value);
