// file.h: gets one process's segment into the file that a run shares. Signal-safe. Uses descriptors.
//
// A save costs in proportion to its own segment. That is appended, and the one that it supersedes is marked
// dead; the file is written anew only when that costs little more, or when half of it is dead.
#pragma once
#include "base/buffer.h"

struct segment_file {
    const char *path;
    uint64_t run_id, key;
    const struct buffer *segment;
    // Where an older segment with this key was put, or 0 if there can be none. It is read and updated while
    // the folder is locked, and may be out of date.
    uint64_t *offset;
    bool last;         // A pipe or a device can take only one save.
    bool may_not_wait; // It is skipped if the folder is locked, which may be the program's own doing.
    bool privileged;   // The program is setuid, so links are not followed.
    // If not NULL, it is asked once the folder is locked whether to go on.
    bool (*confirm)(void *context);
    void *context;
};

// Returns 0 or -errno; -ETXTBSY if the path names a program. A failure leaves the file as it was.
long file_put_segment(const struct segment_file *job);
// Writes a whole profile of one segment to an empty file. A failure leaves it empty.
long file_write_whole(long fd, uint64_t run_id, const struct buffer *segment);
