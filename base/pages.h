// pages.h: zeroed memory straight from the kernel. Signal-safe, and uses general registers only.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *pages_get(size_t size);             // NULL if there is no memory.
void pages_put(void *pages, size_t size); // Accepts NULL.
void pages_count(size_t size);            // Counts memory that was mapped in another way.
bool pages_are_plentiful(void);           // Whether those held are under a quarter of what ulimit -v allows.
const atomic_size_t *pages_peak_bytes(void);

bool pages_can_read(uintptr_t address); // Any address of the process.
