// unprofiled.h: CPU time that the kernel counted while the runtime was not there to see it: before it
// started, after a process's last save, and in programs that it could not get into. Such time gets a row that
// says so.
#pragma once
#include "analyzer/profile/builder.h"

// Call once the file's processes have been added, as the profile's from `first` on.
void unprofiled_add_file(struct builder *builder, const struct gmon_file *file, size_t first);
void unprofiled_advise(struct builder *builder);
