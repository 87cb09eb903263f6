// text.h: text that comes from outside: names, paths, source lines and tables. The caller frees every result.
#pragma once
#include "base/error.h"

#include <stddef.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) && strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

// One line of valid UTF-8 that a terminal only prints. Tabs and line breaks become spaces; other control
// characters, marks that reorder text and bytes that are not UTF-8 become U+FFFD.
char *text_clean(const char *text);
// The same, but tabs and newlines stay.
char *text_clean_lines(const char *text);
// An error's cause and remedy, as one clean line.
char *text_one_line(const char *message);
// One word for a POSIX shell, quoted only if it needs to be. Keeps every byte.
char *text_shell_word(const char *text);

// "hprof: MESSAGE" on standard error, cleaned.
PRINTF_LIKE(1, 2) void text_warn(const char *format, ...);

enum { TEXT_FILE_LIMIT_MIB = 256 };

// The lines of a file in UTF-8 or marked UTF-16, without a byte order mark or line ends: LF, CRLF or, as
// compilers count them, a lone CR. A NUL within a line becomes a space.
struct text_file {
    char **lines; // Line 1 is lines[0]. They point into `bytes`, and are not cleaned.
    size_t count;
    char *bytes;
};

// Errors start with the path. Refuses a file over the limit.
MUST_CHECK bool text_file_read(const char *path, struct text_file *out, struct error *err);
// The same from bytes, which are copied. Errors name no file.
MUST_CHECK bool text_file_of(const void *data, size_t size, struct text_file *out, struct error *err);
void text_file_free(struct text_file *file); // Accepts a zeroed one.
