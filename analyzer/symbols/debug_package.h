// debug_package.h: a .dwp file, into which a program's .dwo files were packed. Versions 2 (for DWARF 4)
// and 5.
#pragma once
#include "analyzer/symbols/debug_image.h"

struct debug_package;

// NULL if the file is absent or is no package.
struct debug_package *debug_package_open(const char *path);
void debug_package_free(struct debug_package *package); // Accepts NULL.
// The image of the .dwo file of the unit with this id, or NULL. The caller frees it.
char *debug_package_extract(const struct debug_package *package, uint64_t id, size_t *size);
