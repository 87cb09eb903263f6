// ring.h: the kernel's ring buffers, one for each CPU, read as one stream in the order of time.
#pragma once
#include "analyzer/util/proc.h"
#include "base/event_open.h"

struct ring {
    int cpu;
    struct perf_event_mmap_page *page;
    uint64_t tail, head; // Byte positions that only grow.
    uint64_t next_ns;    // Of the record at `tail`.
};

struct rings {
    ARRAY(struct ring) rings;
    id_list fds;    // One for each ring; readable when that is a quarter full.
    size_t size;    // Of each, in bytes.
    uint8_t *whole; // A record that wraps around is joined here.
};

// What every sample starts with, and every other record ends with.
struct ring_identity {
    uint32_t pid, tid;
    uint64_t time_ns; // CLOCK_MONOTONIC.
    uint64_t id;      // Of the event that was opened, also for its inherited copies.
    uint32_t cpu, reserved;
};

// As event_open, but leaves some descriptors for reading /proc and writing the result.
long open_event_sparingly(const struct event *event, struct event_target target,
                          struct perf_event_attr *attr);

// Makes each as large as is permitted, up to `most_bytes`, a power of two.
MUST_CHECK bool rings_open(struct rings *rings, const id_list *cpus, size_t most_bytes, struct error *err);
// Opens an event that writes into the ring of target.cpu. Returns as event_open does, and sets *id.
long rings_open_event(const struct rings *rings, const struct event *event, struct event_target target,
                      struct perf_event_attr *attr, uint64_t *id);
// Passes on each record up to that time. `body` is what follows the header, and in a sample the identity.
typedef void ring_reader(void *context, const struct perf_event_header *header,
                         const struct ring_identity *identity, const void *body);
void rings_drain(struct rings *rings, uint64_t until_ns, ring_reader *read, void *context);
// The kernel tells of lost records only before a ring's next record, which never comes if the threads have
// left that CPU. Call this between the last two drains; the second then also passes on PERF_RECORD_SWITCH of
// hprof's own.
void rings_ask_for_losses(const struct rings *rings);
void rings_close(struct rings *rings); // Accepts a zeroed one.
