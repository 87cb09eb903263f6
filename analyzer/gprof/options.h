// options.h: what a gprof command line asks for. Its strings are borrowed from the arguments.
#pragma once
#include "analyzer/util/memory.h"
#include "gmon/file.h"

enum gprof_report {
    GPROF_FLAT = 1 << 0,
    GPROF_GRAPH = 1 << 1,
    GPROF_COUNTS = 1 << 2,
    GPROF_SOURCE = 1 << 3,
    GPROF_FILE_INFO = 1 << 4,
    GPROF_SUM = 1 << 5,
    GPROF_FUNCTION_ORDER = 1 << 6,
    GPROF_FILE_ORDER = 1 << 7,
};

// What a symspec can include a symbol in, or exclude it from.
enum gprof_scope { SCOPE_FLAT, SCOPE_GRAPH, SCOPE_TIME, SCOPE_COUNTS, SCOPE_SOURCE, SCOPE_ARCS, SCOPE_COUNT };

struct gprof_symspec {
    const char *text;
    enum gprof_scope scope;
    bool exclude;
};

struct gprof_options {
    unsigned reports, refused_reports; // Sets of gprof_report. With no `reports`, the data decides.
    ARRAY(struct gprof_symspec) symspecs;
    ARRAY(const char *) source_paths; // Each a list of folders, joined by colons.
    ARRAY(const char *) profiles;
    const char *program; // NULL if none was named.
    const char *symbol_file, *map_file;
    const char *thread, *process;
    const char *demangling_style; // NULL for the default.
    enum gmon_layout layout;
    uint64_t min_count;
    int width, table_length;

    bool brief, traditional, show_unused, full_paths, inline_file_names, mangled;
    bool by_line, no_statics, only_functions, static_calls;
    bool all_lines, separate_files, debug;
    bool strict;   // Repeat gprof's mistakes.
    bool estimate; // Share out time by call count even where it was measured.
    bool no_inlines;
};
