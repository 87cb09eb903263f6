// mismatch.h: a classic file does not name its program, but its addresses can give a stranger away.
#pragma once
#include "analyzer/symbols/module.h"
#include "gmon/file.h"

// NULL if the file may be the program's; otherwise a warning, which the caller frees.
char *mismatch_of_classic_file(const struct gmon_file *file, const char *path, struct module *program);
