// load_address.h: MinGW's profiler, and glibc's before 2.27, write the addresses at which the program ran.
// Where the system loads it at random, those are not the executable's.
#pragma once
#include "analyzer/symbols/module.h"
#include "gmon/file.h"

// Moves such a classic file's records to the program's link-time addresses. Leaves any other file alone.
void load_address_undo(struct gmon_file *file, struct module *program);
