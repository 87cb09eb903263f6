// symbols.h: fills a table with the symbols that gprof would use: functions, and with -l lines as well.
#pragma once
#include "analyzer/gprof/table.h"

// Unless the options are strict, functions and stubs that gprof drops are kept where `files` mention them.
MUST_CHECK bool gprof_load_symbols(struct gprof_table *table, bool with_lines, struct gmon_file *const *files,
                                   size_t file_count, struct error *err);
void gprof_find_place(struct gprof_table *table, struct gprof_symbol *symbol); // Sets its source and line.
