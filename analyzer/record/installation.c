#include "analyzer/record/installation.h"
#include "analyzer/util/memory.h"

#include <errno.h>

char *installation_find(const char *name, struct error *err)
{
    AUTO_FREE char *prefix = realpath("/proc/self/exe", NULL);
    if (!prefix) {
        error_set(err, "/proc/self/exe: %s; hprof needs /proc to find its runtime", strerror(errno));
        return NULL;
    }
    for (int level = 0; level < 2 && strchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = 0;
    char *path = xasprintf("%s/%s", prefix, name);
    if (access(path, R_OK) == 0)
        return path;
    error_set(err, "%s: %s; run make install again, and move bin/ and lib/ only together", path,
              strerror(errno));
    free(path);
    return NULL;
}
