// debug_path.c: one spelling for each source file, however the compiler came to it.
#include "analyzer/symbols/debug.h"
#include "analyzer/util/text.h"

#include <ctype.h>

static bool is_absolute(const char *path)
{
    return path[0] == '/' || (isalpha((unsigned char)path[0]) && path[1] == ':');
}

// By its text alone, since the file may be on another machine.
static char *without_dots(const char *path)
{
    char *result = xmalloc(strlen(path) + 2), *root = result + (path[0] == '/'), *end = root;
    result[0] = '/';
    size_t removable = 0;
    for (const char *part = path; *part; part += *part == '/') {
        size_t length = strcspn(part, "/");
        bool is_parent = length == 2 && starts_with(part, "..");
        if (is_parent && removable > 0) {
            removable--;
            for (end--; end > root && end[-1] != '/';)
                end--;
        } else if (length > 1 || (length == 1 && *part != '.')) {
            end = mempcpy(end, part, length);
            *end++ = '/';
            removable += !is_parent;
        }
        part += length;
    }
    end[end > root ? -1 : 0] = '\0';
    return result;
}

char *debug_full_path(const char *folder, const char *path)
{
    // With a relative folder, libdw has already put it before the files that lie directly in it.
    bool is_whole =
        !folder || !*folder || is_absolute(path) || (!is_absolute(folder) && starts_with(path, folder));
    AUTO_FREE char *joined = is_whole ? xstrdup(path) : concat(folder, "/", path, NULL);
    char *plain = without_dots(joined);
    // ".." after a symbolic link leads elsewhere than its text says.
    char *real = joined[0] == '/' && strstr(joined, "/../") && access(plain, F_OK) != 0
                     ? realpath(joined, NULL)
                     : NULL;
    if (!real)
        return plain;
    free(plain);
    return real;
}
