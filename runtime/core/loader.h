// loader.h: asks the dynamic loader, without taking its lock, which object holds an address. Signal-safe.
#pragma once
#include "runtime/core/elf_image.h"

// The caller must know that the address is not being unloaded. `name` is the loader's own copy.
bool loader_find(uintptr_t address, size_t page_size, struct elf_image *image, const char **name);
