// event.h: the one table of events, under perf's names. Signal-safe: calls nothing but string functions.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { EVENT_NAME_SIZE = 40, EVENT_LIST_LIMIT = 64 };

enum event_mode {
    EVENT_MODE_ANY, // No modifier: user and kernel mode, or user mode alone if no more is permitted.
    EVENT_MODE_USER,
    EVENT_MODE_KERNEL,
    EVENT_MODE_BOTH,
};

struct event {
    char name[EVENT_NAME_SIZE]; // As it was typed, modifier included.
    uint32_t type;              // PERF_TYPE_*
    uint64_t config;
    enum event_mode mode;
};

struct event_entry {
    const char *name, *alias; // `alias` may be NULL.
    uint32_t type;
    uint64_t config;
    const char *help;
};

// Hardware events, then cache events, then software events. Raw events (rNNN) have no entry.
extern const struct event_entry event_table[];
extern const size_t event_table_size;

// Reads the `size` bytes of one name: an entry's, an alias or rNNN in hexadecimal, in any case, then
// perhaps :u, :k or :uk.
bool event_parse(const char *text, size_t size, struct event *out);
// Adds each name of "a,b,c" to the *count events that `events` holds, leaving out those already there.
// Returns NULL, or where the first name starts that is unknown, or for which there is no room (*count is
// then `limit`).
const char *event_parse_list(const char *text, struct event *events, size_t limit, size_t *count);

bool event_is(const struct event *event, uint32_t type, uint64_t config); // In whichever mode.
bool event_is_clock(const struct event *event);                           // It counts nanoseconds.
bool event_is_hardware(const struct event *event);
// It happens only in the kernel, so that in user mode it would count a false zero.
bool event_is_kernel_only(const struct event *event);
