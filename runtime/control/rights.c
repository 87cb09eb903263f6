#include "runtime/control/rights.h"
#include "base/sys.h"
#include "runtime/core/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool have_same_line(const char *a, const char *b, const char *label)
{
    for (a = procfs_field(a, label), b = procfs_field(b, label); *a == *b; a++, b++)
        if (*a == '\n' || !*a)
            return true;
    return false;
}

// One that may not be looked at has changed its user, which shows anyway.
static bool has_same_root(int pid)
{
    struct stat ours = {0}, its = {0};
    struct procfs_path root = procfs_path(pid, 0, "root");
    return SYS(newfstatat, AT_FDCWD, root.text, &its, 0) != 0 ||
           (SYS(newfstatat, AT_FDCWD, "/", &ours, 0) == 0 && ours.st_dev == its.st_dev &&
            ours.st_ino == its.st_ino);
}

enum rights rights_compare(int pid)
{
    static const char *const labels[] = {"Uid:", "Gid:", "Groups:", "CapPrm:", "CapEff:", "NoNewPrivs:"};
    char ours[4096], its[sizeof ours];
    if (procfs_read(PROCFS_SELF, 0, "status", ours, sizeof ours) <= 0 ||
        procfs_read(pid, 0, "status", its, sizeof its) <= 0)
        return RIGHTS_CHANGED;
    if (!have_same_line(ours, its, "Seccomp:") || !have_same_line(ours, its, "Seccomp_filters:"))
        return RIGHTS_FILTERED;
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if (!have_same_line(ours, its, labels[i]))
            return RIGHTS_CHANGED;
    return has_same_root(pid) ? RIGHTS_SAME : RIGHTS_CHANGED;
}
