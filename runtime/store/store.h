// store.h: all that a profile is made from, reachable from one struct. Signal-safe.
//
// These functions touch only the store that they are given, so they also work on the copy that hprof run
// makes from outside; analyzer/observe/copy.c must follow every pointer that they do. They need the lock,
// unless marked.
#pragma once
#include "runtime/core/lock.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/store/blocks.h"
#include "runtime/store/heap.h"
#include "runtime/store/metric.h"
#include "runtime/store/thread.h"
#include "runtime/store/tree.h"

// How far this process's part of the profile has got. Guarded by `saving`, or by the lock on the file's
// folder.
struct save_state {
    uint64_t offset;  // Where its segment was put, or 0 if it has none. The file may have changed since.
    uint64_t last_ns; // When the last save began, by the monotonic clock.
    uint64_t cost_ns; // The time that it took.
};

// What hprof run has asked for from outside. Each request is the time at which it was made.
struct requests {
    _Atomic uint64_t reset_ns, start_ns, stop_ns;
};

struct store {
    struct lock saving; // Held for the whole of a save, and taken first.
    struct lock lock;

    // Never changed.
    struct process *process;
    struct module_table *modules;
    struct arcs_shared *arcs;
    struct region_table *regions;
    struct block_store *blocks;
    int proc_id; // The process's number in /proc: PROCFS_SELF, but for a copy.

    // Lock-free.
    struct stored_metric metrics[SOURCE_COUNT];
    _Atomic(const char *) cycles_shortfall; // Why some thread went without the cycles clock.
    _Atomic uint64_t lost_samples;
    _Atomic uint64_t delay_end_ns; // When recording will start by itself, or 0.
    atomic_bool has_ended;         // The last save has begun, and no checkpoint may replace it.
    atomic_int watcher;            // The process id of its own watcher, or 0.
    struct requests asked, served;
    struct save_state saved;

    // Counts move from one place to another only while these differ, so a copy can tell that it is sound.
    atomic_uint moves_begun, moves_done;
    _Atomic(struct thread *) first_thread; // Anyone may add at the front.
    struct tree tree;
    struct buffer finished; // Of struct record.
    size_t moment_count;
    struct stored_heap heap;
};

// How hprof run finds a store: a section of this name holds one.
#define STORE_ANCHOR_SECTION ".hprof_anchor"
struct store_anchor {
    uint64_t layout; // STORE_LAYOUT, a checksum of the headers, which the build defines.
    struct store *store;
};

// The node of a stack, or 0 if there is no memory.
uint32_t store_add_stack(struct store *store, const frame_t *frames, size_t depth);
// Adds a sample to a node; for any source but the clock, node 0 is no stack. False if there is no memory.
bool store_charge(struct record *record, uint32_t node, const struct sample *sample);
// Does nothing without a timeline. A wait that `goes_on` lengthens the record's last entry, if that is its
// own.
void store_add_moment(struct store *store, struct record *record, uint32_t node, const struct sample *sample,
                      bool goes_on);
void store_collect_samples(struct store *store, struct thread *thread);
// Brings the thread's record up to date with its samples and calls.
void store_collect(struct store *store, struct thread *thread);
// The process's number in /proc, for a caller that may be its watcher. Needs no lock.
int store_proc_id(const struct store *store);
// 0 if it cannot be read.
uint64_t store_thread_cpu_ns(const struct store *store, const struct thread *thread);
uint64_t store_process_cpu_ns(const struct store *store); // Needs no lock.

void store_add_thread(struct store *store, struct thread *thread); // Needs no lock.
// Takes over the record of a thread that is gone, and takes it off the list. `before` is the one before it,
// or NULL if it was the first. False if there is no memory.
bool store_remove_thread(struct store *store, struct thread *thread, struct thread *before);

// Drops all counts and samples, and begins all times anew as of `now_ns`, by the monotonic clock.
void store_forget(struct store *store, uint64_t now_ns);
bool store_has_requests(const struct store *store); // Needs no lock.
void store_serve_requests(struct store *store);
// These need no lock. When a task outside the program's threads should save next, or UINT64_MAX; and whether
// none has, so that the program must do it itself.
uint64_t store_next_checkpoint_ns(const struct store *store, uint64_t now_ns, uint64_t last_cost_ns);
bool store_checkpoint_is_overdue(const struct store *store, uint64_t now_ns);

// Needs no lock. Empties it of the parent's threads and records, which it frees if they `are_whole`.
void store_after_fork(struct store *store, bool are_whole);
