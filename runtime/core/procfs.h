// procfs.h: the little that the runtime reads from /proc. Signal-safe. Uses a descriptor for a moment; see
// descriptors.h.
#pragma once
#include <stddef.h>
#include <stdint.h>

// A process is named by its number in /proc, or by this.
enum { PROCFS_SELF = 0 };

struct procfs_path {
    char text[64];
};

// /proc/PID/NAME, or with a `tid` that is not 0, /proc/PID/task/TID/NAME. `name` has at most 24 bytes.
struct procfs_path procfs_path(int pid, int tid, const char *name);
// Reads the start of such a file, and adds a NUL. Returns its length, or -errno.
long procfs_read(int pid, int tid, const char *name, char *text, size_t size);
// What follows `label` in the line of `text` that starts with it, or "".
const char *procfs_field(const char *text, const char *label);

struct procfs_numbers {
    uint64_t items[9];
    long count; // Or -errno.
};

// The numbers, decimal or hexadecimal, that a thread's file starts with.
struct procfs_numbers procfs_read_numbers(int pid, int tid, const char *name);

// Those of the file "schedstat".
enum { SCHEDSTAT_RUNNING_NS, SCHEDSTAT_QUEUED_NS, SCHEDSTAT_TURNS };
