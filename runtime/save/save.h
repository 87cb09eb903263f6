// save.h: puts all that this process has measured into the profile. Signal-safe; call with signals blocked.
#pragma once
#include "runtime/save/segment.h"

void save_start(void);

// Takes the store's `saving` lock, which the rest need. With no patience it never waits.
bool save_lock(bool is_patient);
void save_unlock(void);
// No save may begin for a while: the process is about to die, and would leave it half written.
void save_expect_death(void);
// True once, if it has lived on after all. Needs no lock.
bool save_has_outlived_death(uint64_t now_ns);

// Says on standard error what was lost, if anything. Unlike the others, it may be called without the lock,
// if that could not be had.
void save_at_end(const struct ending *ending);

enum saver {
    SAVER_PROGRAM, // It has asked for the save, or is ending.
    SAVER_SAMPLE,  // A signal handler, which must not hold the program up.
    SAVER_WATCHER, // Its descriptors are its own.
};

// These return 0 or -errno.
long save_checkpoint(enum saver saver);
long save_to_descriptor(long fd);
long save_copy(const char *path, size_t size);
