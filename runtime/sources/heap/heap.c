#include "runtime/sources/heap/heap.h"
#include "runtime/core/redirect.h"
#include "runtime/sources/heap/allocator.h"
#include "runtime/sources/heap/callers.h"
#include "runtime/sources/heap/ledger.h"
#include "runtime/sources/heap/peak.h"
#include "runtime/sources/heap/spin.h"
#include "runtime/store/live.h"

#include <stdio.h>

static const char *const stream_names[] = {"_IO_2_1_stdin_", "_IO_2_1_stdout_", "_IO_2_1_stderr_"};
enum { STREAM_COUNT = sizeof stream_names / sizeof *stream_names };
static const FILE *streams[STREAM_COUNT];

static uint32_t library_defining(const char *name)
{
    const struct place *place;
    return redirect_find(name, &place) && place != modules_executable() ? place->module : 0;
}

void heap_start(void)
{
    static const char *const names[GMON_HEAP_EVENT_COUNT] = GMON_HEAP_EVENTS;
    if (!process.settings.heap)
        return;
    ledger_start(library_defining("__tls_get_addr"), library_defining("__cxa_allocate_exception"),
                 library_defining("quadmath_snprintf"));
    spin_is_alone = redirect_find("__libc_single_threaded", NULL) ?: spin_is_alone;
    const char *refusal = allocator_watch();
    for (size_t i = 0; i < GMON_HEAP_EVENT_COUNT; i++)
        store.metrics[SOURCE_HEAP + i] =
            (struct stored_metric){.name = names[i], .refusal = refusal, .flags = GMON_EVENT_COUNTED};
    for (size_t i = 0; i < STREAM_COUNT && !refusal; i++)
        streams[i] = redirect_find(stream_names[i], NULL);
}

void heap_after_fork(void)
{
    if (!process.settings.heap)
        return;
    ledger_after_fork();
    spans_after_fork();
    peak_after_fork();
    store.heap = (struct stored_heap){.chunks = NULL};
    process.flags &= ~(unsigned)(GMON_PROCESS_HEAP_LOST | GMON_PROCESS_HEAP_DEEP);
}

void heap_reset(void)
{
    peak_reset();
}

// libc never frees the buffers of the standard streams, and a program is not expected to.
void heap_stop(void)
{
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (streams[i])
            ledger_excuse(streams[i]->_IO_buf_base);
}

void heap_after_dlclose(void)
{
    callers_forget_code();
}
