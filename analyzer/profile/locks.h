// locks.h: names the locks of the process being read, and notes who waited for each and who held it.
#pragma once
#include "analyzer/profile/builder.h"

// `node` is the profile's, for the row's stack.
void locks_add_use(struct builder *builder, const struct gmon_lock_use *use, uint32_t node);
