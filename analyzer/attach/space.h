// space.h: where a process has its code.
#pragma once
#include "analyzer/attach/image.h"

struct space {
    int pid;
    ARRAY(struct mapping) mappings; // By address; they never overlap.
    struct image *executable;       // Or NULL.
};

// From /proc. False if that is refused, or the process is gone.
bool space_read(struct space *space, struct images *images);
// Replaces what was there. A new program's first mapping is its executable.
void space_map(struct space *space, struct mapping mapping);
struct space space_copy(const struct space *space, int pid);
const struct mapping *space_find(const struct space *space, uint64_t address); // Or NULL.
