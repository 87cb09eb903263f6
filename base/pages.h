// pages.h: zeroed memory straight from the kernel. Signal-safe, and uses general registers only.
#pragma once
#include <stddef.h>

void *pages_get(size_t size); // NULL if there is no memory.
// On failure returns NULL and leaves the old pages. `pages` may be NULL.
void *pages_grow(void *pages, size_t old_size, size_t new_size);
void pages_put(void *pages, size_t size); // Accepts NULL.
size_t pages_peak_bytes(void);
