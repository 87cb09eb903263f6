// attachment.h: the state that the files of this folder share.
#pragma once
#include "analyzer/attach/attach.h"
#include "analyzer/attach/tasks.h"
#include "analyzer/watch/ring.h"

enum source_role {
    ROLE_COUNT,
    ROLE_CLOCK,
    ROLE_WAITING, // Context switches, for the stack at which a thread leaves its CPU.
    ROLE_QUEUED,  // Not opened: the switches tell of it too.
};

// One event, opened on every thread and CPU. Its index is also its place among a file's events.
struct source {
    struct event event;
    enum source_role role;
    bool is_unasked;
    bool is_partial;     // It leaves out user or kernel mode.
    const char *refusal; // Or NULL.
    uint64_t period;     // 0 where the kernel adjusts it to the frequency.
    size_t stack_bytes;
    uint64_t lost_samples, throttles;
    uint64_t enabled_ns, running_ns;
};

struct opened {
    int fd;
    int owner; // The thread, or -1 for a whole CPU.
    int cpu;
    uint32_t source;
};

enum { SOURCE_LIMIT = RUN_EVENT_LIMIT + 3 };

struct attachment {
    const struct attach_request *request;
    struct watch *watch;
    char *subject;
    struct source sources[SOURCE_LIMIT];
    size_t source_count;
    struct source *clock;
    uint64_t frequency;
    struct rings rings;
    ARRAY(struct opened) opened;
    struct pair_map opened_of_id;
    struct tasks tasks;
    struct fold stack;
    size_t moments;
    uint64_t now_ns;    // Records are taken in up to here.
    uint64_t clocks_ns; // When the processes' clocks were last read.
    bool is_stopped;
};

// sources.c
MUST_CHECK bool sources_open(struct attachment *attachment, struct error *err);
void sources_stop(struct attachment *attachment);

// records.c
ring_reader records_take;
// For a thread that may be blocked as sampling starts. Its events must be open, so that any later wait is
// seen.
void records_begin_wait(struct attachment *attachment, struct task task);
// Charges the waits that are still going on.
void records_end_waits(struct attachment *attachment);

// histogram.c: the classic records, for GNU gprof, of the first executable that has samples.
void histogram_add(struct gmon_file *file);
