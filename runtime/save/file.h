// file.h: gets one process's segment into the file that a run shares. Signal-safe. Uses descriptors.
#pragma once
#include "base/buffer.h"

struct segment_file {
    const char *path;
    uint64_t run_id, key;
    const struct buffer *segment;
    bool saved_before; // The file may hold an older segment with this key.
    bool last;         // A pipe or a device can take only one save.
    bool privileged;   // The program is setuid, so links are not followed.
};

// Returns 0 or -errno; -ETXTBSY if the path names a program. A failure leaves the file as it was.
long file_put_segment(const struct segment_file *job);
// Writes a whole profile of one segment to an empty file. A failure leaves it empty.
long file_write_whole(long fd, uint64_t run_id, const struct buffer *segment);
