// tasks.h: the processes and threads that are watched, and the samples that each has had.
#pragma once
#include "analyzer/attach/kernel.h"
#include "analyzer/attach/space.h"
#include "analyzer/watch/target.h"
#include "gmon/file.h"
#include "runtime/unwind/fold.h"

enum { TASKS_CLOCK = -1 }; // In place of an event's index, as in a timeline.

// The kernel's own account of a task, to which its samples are scaled.
struct cpu_account {
    bool is_known; // `before_ns` is.
    double before_ns, used_ns;
};

struct task_thread {
    int tid;
    int owner; // The thread on which the events that sample it were opened; 0 until one does.
    char *name;
    uint64_t start_ns, end_ns; // CLOCK_MONOTONIC. The end is 0 while it runs.
    struct cpu_account cpu;
    double sampled_ns;
    uint64_t left_ns; // When it left its CPU; 0 while it is on one.
    uint32_t left_node;
    bool was_preempted;
};

struct task_node {
    uint32_t parent;
    frame_t frame;
};

struct task_row {
    uint32_t thread, node;
    int32_t event;
    uint64_t samples, sum;
};

// One program in one process.
struct task_process {
    struct space space;
    uint64_t key, parent_key;
    struct file_bytes command;
    uint32_t flags;
    bool is_named, has_executed;
    uint64_t start_ns, end_ns;
    size_t live_threads;
    uint64_t resident_bytes; // Its peak, when it was last seen.
    struct cpu_account cpu;
    ARRAY(struct task_thread) threads;
    ARRAY(struct task_node) nodes; // The first is the root.
    ARRAY(struct task_row) rows;
    ARRAY(struct gmon_moment) moments;
    struct pair_map node_of_step, row_of_place;
};

struct task {
    struct task_process *process; // NULL if the thread is not watched.
    uint32_t thread;
};

struct tasks {
    const struct target *target;
    struct images images;
    struct kernel kernel;
    ARRAY(struct task_process *) processes;
    ARRAY(struct task) newest; // For each id: the thread that has it now, or the process.
    struct pair_map slot_of_id;
    uint64_t start_ns;
    size_t bytes, byte_limit; // Of all stacks.
};

static inline struct task_thread *task_thread(struct task task)
{
    return &task.process->threads.items[task.thread];
}

// Adds a thread that was named, or whose process was. Its process is NULL if its memory map cannot be read.
struct task tasks_add_named(struct tasks *tasks, int pid, int tid);
// Opening many events takes a while, so the profile and the accounts begin only now.
void tasks_start(struct tasks *tasks, uint64_t now_ns);
// Adds the thread if it is new, unless the target leaves it out.
struct task tasks_meet(struct tasks *tasks, int pid, int tid, uint64_t time_ns);
struct task_process *tasks_process(const struct tasks *tasks, int pid); // Or NULL.

struct task_ids {
    int32_t pid, parent_pid, tid, parent_tid; // As in the kernel's records.
};

void tasks_fork(struct tasks *tasks, struct task_ids ids, uint64_t time_ns);
void tasks_exit(struct tasks *tasks, struct task_ids ids, uint64_t time_ns);
void tasks_exec(struct tasks *tasks, int pid, uint64_t time_ns);
void tasks_rename(struct tasks *tasks, int pid, int tid, const char *name);

// The stack's innermost node.
uint32_t tasks_intern(struct tasks *tasks, struct task_process *process, const struct fold *stack);
void tasks_charge(struct task task, uint32_t node, int32_t event, uint64_t amount);
// Brings the accounts up to date: those of processes, and with `threads` theirs too.
void tasks_read_clocks(struct tasks *tasks, bool threads);
void tasks_free(struct tasks *tasks);
