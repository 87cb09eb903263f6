// target.h: what to watch from outside, and for how long.
#pragma once
#include "analyzer/util/proc.h"

struct target {
    id_list pids, tids;
    id_list cpus;   // If there are any, all that runs on them is watched, unless `pids` or `tids` narrow it.
    char **command; // Or NULL. Started by hprof; it is what is watched only if nothing else is named.
    double seconds; // 0: until the command or all those named have ended, or hprof is interrupted.
};

static inline bool target_has_tasks(const struct target *target)
{
    return target->pids.count || target->tids.count;
}

static inline bool target_is_command(const struct target *target)
{
    return !target_has_tasks(target) && !target->cpus.count;
}

// Adds the numbers in "1,4,7", and in ranges such as "0-3" if `ranges`. Each is listed once.
MUST_CHECK bool target_parse_ids(const char *text, bool ranges, id_list *list);
id_list target_online_cpus(void);
// Fails, naming it, if a process, thread or CPU does not exist.
MUST_CHECK bool target_check(const struct target *target, struct error *err);
// The threads named and those of the processes named, as they are now. The caller frees the items.
id_list target_threads(const struct target *target);
// "./prog 10", "process 42 (prog)", "CPUs 0, 1". Printable; the caller frees it.
char *target_describe(const struct target *target);
void target_free(struct target *target);
