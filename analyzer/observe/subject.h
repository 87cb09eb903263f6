// subject.h: a running process that holds the runtime, as its ancestor sees it through /proc. The process may
// end, or execute another program, at any moment; then every call fails.
#pragma once
#include "runtime/store/store.h"

struct subject {
    int pid, memory; // The descriptor stays good if the process later forbids being looked at.
    uintptr_t store;
};

// Offers the processes that are started from now on to look after them.
void subject_announce(void);
// False if the process has no started runtime of this release, or may not be looked at.
bool subject_open(int pid, struct subject *out);
void subject_close(struct subject *subject);

// These take addresses in the process.
bool subject_read(const struct subject *subject, const void *address, void *out, size_t size);
bool subject_write(const struct subject *subject, const void *address, const void *bytes, size_t size);

// The address of a member of its store.
#define IN_STORE(subject, member) ((const void *)((subject)->store + offsetof(struct store, member)))

// Makes the next call in any of its threads, or the next sample, look at the store's requests and its delay.
bool subject_alert(const struct subject *subject);
