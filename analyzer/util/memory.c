// These replace libiberty's, which size the result with a parser of their own: it does not know %zu, and then
// takes a number for the string that follows.
#include "analyzer/util/memory.h"

#include <stdarg.h>

char *xvasprintf(const char *format, va_list values)
{
    char *text;
    if (vasprintf(&text, format, values) < 0)
        xmalloc_failed(strlen(format));
    return text;
}

char *xasprintf(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = xvasprintf(format, values);
    va_end(values);
    return text;
}
