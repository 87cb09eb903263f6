// events.h: the events that the user asked for besides CPU time, sampled on each thread. Signal-safe; call
// with signals blocked.
//
// They count in user mode only, since a signal raised inside a system call would cut its wait short. Software
// events signal the thread at each sample. Hardware events leave copies (copies.h), read at any signal.
#pragma once
#include "base/event_open.h"
#include "base/run_options.h"
#include "runtime/sources/events/copies.h"

// An event can have several sources: one for each kind of core, or for each kind of page fault.
struct event_rings {
    struct ring sources[RUN_EVENT_LIMIT][EVENT_CORE_KIND_LIMIT];
    uint64_t periods[RUN_EVENT_LIMIT];    // With which the hardware events were opened; 0 for a frequency.
    uint32_t skipped[RUN_EVENT_LIMIT];    // Copies since the last one that was passed on.
    uint64_t dropped_ns[RUN_EVENT_LIMIT]; // The time of the samples that were left out as the runtime's.
    int tid, signal;
};

extern size_t events_count; // Those that were asked for, clocks and refused ones included.

// Not signal-safe. Reads the settings.
void events_start(void);
// Returns a bit for each descriptor number, modulo 64, that their signals carry.
uint64_t events_open(struct event_rings *rings, int tid, int signal);
void events_close(struct event_rings *rings);
bool events_use_hardware(void);
bool events_have_copies(const struct event_rings *rings);

struct events_reader {
    uint32_t stride; // Only every so many copies are passed on, each with the count of all since the last.
    uint64_t own_ns; // The time that the runtime has taken on this thread,
    bool (*is_wanted)(const struct copied_sample *sample); // and false for a sample taken in that time.
    void (*record)(void *context, const struct copied_sample *sample, uint32_t event, uint64_t count);
    void *context;
};

void events_read_copies(struct event_rings *rings, const struct events_reader *reader);
// Fills in how much of each software event its new samples stand for. False if there are none.
bool events_read(struct event_rings *rings, uint64_t counts[RUN_EVENT_LIMIT]);
// Counts the clock's losses, which are listed with the events.
void events_note_clock(const struct ring_news *news);
