// raw.h: a module as binutils' own tools see it, uncorrected, for reports that must agree with gprof's.
// Results belong to the module. A module made from a recording has none.
#pragma once
#include "analyzer/symbols/module.h"

struct raw_symbol {
    uint64_t address;
    uint64_t size;           // 0 if the format has none.
    const char *name;        // If in a string table, other names follow it there,
    const char *strings_end; // up to a NUL at `strings_end` - 1.
    const char *section;
    char nm_class; // nm's letter.
    bool is_function, is_global, is_weak, is_debugging;
    bool in_code; // Its section holds code.
};

// The file's own full symbol table, in its order. Never the dynamic one or a separate debug file's.
const struct raw_symbol *raw_symbols(struct module *module, size_t *count);

struct raw_line {
    uint64_t address;
    const char *file, *function; // As addr2line -f gives them; equal strings are equal pointers.
    uint32_t line;
};

// For an address without a line in a Windows program, libbfd may answer with that of another address. Such
// answers are dropped, unless this is called before the first look-up.
void raw_keep_stray_lines(struct module *module);
// False unless file, function and line are all known. Quick for addresses without debug information too.
bool raw_line_at(struct module *module, uint64_t address, struct raw_line *line);
// Each address of .text at which raw_line_at's answer differs from that for the byte before, in order.
// Where a stretch without an answer begins, `file` and `function` are NULL and `line` is 0.
const struct raw_line *raw_line_changes(struct module *module, size_t *count);
