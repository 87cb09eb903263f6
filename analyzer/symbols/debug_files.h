// debug_files.h: opens all the files that hold a module's DWARF, and ties them together for libdw: the
// module or its separate debug file, the file that dwz shares among modules, and .dwo files or their package.
#pragma once
#include "analyzer/symbols/internal.h"

#include <elfutils/libdw.h>

struct debug_reader {
    Dwarf *dwarf; // NULL if there is none, or it cannot be read.
    char *image;  // Unless libdw reads the file itself.
    Elf *image_elf;
};

struct debug_files {
    struct debug_reader main, shared;
    const char *problem; // As module_debug_problem gives it.
};

struct debug_files debug_files_open(struct module *module);
void debug_files_close(struct debug_files *files);
