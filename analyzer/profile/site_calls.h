// site_calls.h: code from `hprof instrument` counts a call in up to three ways (GMON_ARC_AT_SITE and its
// relatives). This turns those into ordinary arcs that have each call once.
#pragma once
#include "gmon/file.h"

// All of the process's arcs, in no order. The caller frees them.
struct gmon_arc *site_calls_settle(const struct gmon_process *process, size_t *count);
