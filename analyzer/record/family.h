// family.h: ends a process together with its descendants. They share hprof's process group, so that a
// terminal treats them as one job, and a signal to the group would strike the user's other commands too.
#pragma once
#include "analyzer/util/proc.h"

#include <sys/types.h>

// Sends SIGTERM, at which the runtime saves, and SIGKILL to those that outlast a grace period. Reaps nobody.
void family_end(pid_t head);
// The process and its descendants. The caller frees the items.
id_list family_list(pid_t head);
