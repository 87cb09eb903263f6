// error.h: the one way that the reader and the analyzer fail. The runtime does not use it.
#pragma once
#include <stdbool.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

enum { STATUS_BAD_INPUT = 1, STATUS_BAD_USAGE = 2 };

struct error {
    char text[2048]; // The file, the cause and the remedy. May hold several lines; has no last newline.
    int status;      // The exit status that it calls for.
};

// All three return false, so that a caller can fail in one statement.
PRINTF_LIKE(2, 3) bool error_set(struct error *err, const char *format, ...);
PRINTF_LIKE(2, 3) bool error_usage(struct error *err, const char *format, ...);
bool error_prefix(struct error *err, const char *context); // "context: text"
