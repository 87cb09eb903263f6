// loader.h: asks the dynamic loader, without taking its lock, which object holds an address. Signal-safe,
// and keeps vector registers.
#pragma once
#include "runtime/core/elf_image.h"

// The caller must know that the address is not being unloaded. `name` is the loader's own copy.
bool loader_find(uintptr_t address, struct elf_image *image, const char **name);
