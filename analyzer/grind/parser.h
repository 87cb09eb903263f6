// parser.h: the state while one text is read. Private to this folder.
#pragma once
#include "analyzer/grind/file.h"

enum name_kind { NAMES_OF_OBJECTS, NAMES_OF_FILES, NAMES_OF_FUNCTIONS };
// What the numbers at the start of a line of costs may be.
enum position_kind { POSITION_ADDRESS, POSITION_BLOCK, POSITION_LINE, POSITION_KINDS };

struct parser {
    struct grind_file *file;
    struct error *err;

    enum position_kind position_kinds[POSITION_KINDS];
    size_t position_count;
    uint32_t column_of_event[GRIND_LIMIT_EVENTS]; // GRIND_NONE for one that is left out.
    size_t event_count;
    // Of the first event in this part: the sum of the own costs, and what its summary and its totals claim.
    uint64_t sum, summary, totals;
    bool has_summary, has_totals;

    struct pair_map name_by_number;
    ARRAY(const char *) numbered_names;
    const char *object, *source, *callee_object, *callee_source;
    uint32_t context, callee;
    uint64_t position[POSITION_KINDS]; // Of the last line of costs.
    bool awaits_call;                  // The last line was "calls=", and gave these:
    uint64_t calls, target;
};

// Reads a line "key: value". One with an unknown key is passed over.
MUST_CHECK bool parser_read_header(struct parser *parser, const char *key, const char *value);
// Reads a decimal or hexadecimal number at *text, and moves past it and any blanks.
MUST_CHECK bool parser_read_number(struct parser *parser, const char **text, uint64_t *out);
// Holds the costs of the part that has been read against what it claims.
void parser_end_part(struct parser *parser);

#define BLANKS " \t"
