#include "analyzer/util/shell.h"
#include "analyzer/util/memory.h"

char *shell_backslashed(const char *text, const char *special)
{
    char *result = xcalloc(2 * strlen(text) + 1, 1);
    for (char *end = result; *text; *end++ = *text++)
        if (strchr(special, *text))
            *end++ = '\\';
    return result;
}

char *shell_escaped(const char *text)
{
    return shell_backslashed(text, " \t!\"#$%&'()*;<>?[\\]^`{|}~");
}
