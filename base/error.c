#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *err, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(err->text, sizeof err->text, format, values);
    va_end(values);
    err->status = STATUS_BAD_INPUT;
    return false;
}

bool error_usage(struct error *err, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(err->text, sizeof err->text, format, values);
    va_end(values);
    err->status = STATUS_BAD_USAGE;
    return false;
}

bool error_prefix(struct error *err, const char *context)
{
    struct error inner = *err;
    error_set(err, "%s: %s", context, inner.text);
    err->status = inner.status;
    return false;
}
