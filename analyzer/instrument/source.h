// source.h: a compiler's assembly text, in the GNU assembler's syntax, split into lines of known kinds.
// Nothing here depends on what an instruction means: the assembler and the decoder say that.
#pragma once
#include "analyzer/util/memory.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/util/pool.h"

#include <stdbool.h>

enum line_kind {
    LINE_OTHER,
    LINE_LABEL,
    LINE_INSTRUCTION,
    LINE_ALIGNMENT,
    LINE_ASM_START, // The lines from here to LINE_ASM_END are the programmer's, and are all LINE_OTHER.
    LINE_ASM_END,
};

// Where the unwind tables say that the frame is.
struct frame_rule {
    bool is_from_stack_pointer; // Then code that moves the stack pointer must say so.
    long offset;
};

struct source_line {
    const char *text;
    enum line_kind kind;
    uint32_t name;           // What a label defines, or an instruction's whole operand; else NO_NAME.
    uint32_t position;       // Changes with each .loc directive.
    struct frame_rule frame; // Before this line.
    bool may_throw;          // It lies within a range of gcc's exception tables.
};

#define NO_NAME PAIR_MAP_ABSENT

struct source_name {
    const char *text;
    bool is_function;
    bool is_exported; // Other files can name it, or an alias of it.
    bool is_weak;
    bool is_jumped_to;     // It is the operand of a jump or call.
    bool is_address_taken; // Other code, or data, mentions it. Debugging information does not count.
};

struct source {
    ARRAY(struct source_line) lines;
    ARRAY(struct source_name) names;
    const char *file_name; // As the .file directive gives it, or NULL.
    const char *obstacle;  // NULL, or why this text cannot be instrumented.

    struct string_pool pool;
    struct pair_map name_numbers;
};

// Splits `text` in place, and borrows it. Call source_free whatever the obstacle.
void source_read(char *text, struct source *out);
void source_free(struct source *source);

// Of an instruction: what follows the mnemonic and any prefix, up to a comment. The caller frees it.
char *source_operands(const struct source_line *line);
