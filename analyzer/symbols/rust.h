// rust.h: Rust's symbols, in its older mangling ("_ZN...17h" and a hash) and its own ("_R...").
#pragma once
#include <stdbool.h>

// Past the hash that ends a symbol of the older mangling; NULL for any other symbol.
const char *rust_legacy_end(const char *symbol);
bool rust_is_symbol(const char *symbol);
// Respells a demangled name as C++ would have it, so that it can be shortened and compared in the same way:
// "<app::Grid as app::Step>::run::<u8>" gives "app::Grid::run<u8>(as app::Step)". The caller frees it.
char *rust_respell(const char *demangled);
// Whether a symbol is code of the standard library, by its crate or, for a method, its type's and its
// trait's.
bool rust_is_standard(const char *symbol);
