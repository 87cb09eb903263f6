// events.h: the events that the user asked for besides CPU time, sampled on each thread. Signal-safe; call
// with signals blocked.
//
// They count in user mode only, since a signal raised inside a system call would cut its wait short.
#pragma once
#include "base/event_open.h"
#include "base/run_options.h"
#include "gmon/file.h"
#include "runtime/sources/events/ring.h"

// An event can have several sources: one for each kind of core, or for each kind of page fault.
struct event_rings {
    struct ring sources[RUN_EVENT_LIMIT][EVENT_CORE_KIND_LIMIT];
};

// What became of an event's samples, summed over all threads.
struct event_losses {
    _Atomic uint64_t lost_samples, throttles, enabled_ns, running_ns;
};

extern size_t events_count; // Those that were asked for, clocks and refused ones included.

// Not signal-safe. Reads the settings.
void events_start(void);
// Returns a bit for each descriptor number, modulo 64, that their signals carry.
uint64_t events_open(struct event_rings *rings, int tid);
void events_close(struct event_rings *rings);
// Fills in how much of each event its new samples stand for. False if there are none.
bool events_read(struct event_rings *rings, uint64_t counts[RUN_EVENT_LIMIT]);
// Counts the clock's losses, which are listed with the events.
void events_note_clock(const struct ring_news *news);
void events_forget(void);
// Rows up to events_count are the events. Returns how many there are in all.
size_t events_describe(struct gmon_event rows[RUN_EVENT_LIMIT + 1]);
