// sort.h: sorting without malloc or recursion. Signal-safe.
#pragma once
#include <stddef.h>
#include <stdint.h>

void sort_words(uint64_t *words, size_t count);
// The index of the first word that is not less than `word`, or `count`.
size_t sort_find(const uint64_t *words, size_t count, uint64_t word);
