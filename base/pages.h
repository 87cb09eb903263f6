// pages.h: zeroed memory straight from the kernel. Signal-safe, and uses general registers only.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *pages_get(size_t size); // NULL if there is no memory.
// On failure returns NULL and leaves the old pages. `pages` may be NULL.
void *pages_grow(void *pages, size_t old_size, size_t new_size);
void pages_put(void *pages, size_t size); // Accepts NULL.

// For a large array of which little may be used. Only what is passed to pages_count counts as held.
void *pages_reserve(size_t size);
void pages_count(size_t size);
void pages_release(void *pages, size_t size, size_t counted);
size_t pages_peak_bytes(void);

bool pages_can_read(uintptr_t address); // Any address of the process.
