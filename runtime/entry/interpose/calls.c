// The runtime's end of hprof.h.
#include "base/sys.h"
#include "runtime/control/control.h"
#include "runtime/control/regions.h"
#include "runtime/control/sampler.h"
#include "runtime/core/guest.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/hprof.h"
#include "runtime/save/save.h"
#include "runtime/store/live.h"

#include <string.h>

static void reset(void *argument)
{
    struct hprof_request_ *request = argument;
    request->result = control_reset() ? 0 : -1;
}

static void dump(void *argument)
{
    struct hprof_request_ *request = argument;
    if (!save_lock(true))
        return;
    long error = request->size ? save_copy(request->text, request->size) : save_checkpoint(SAVER_PROGRAM);
    save_unlock();
    request->result = error ? -1 : 0;
}

static void catch_up(void *unused)
{
    (void)unused;
    control_catch_up();
}

static void serve(struct hprof_request_ *request)
{
    if (arcs_shared.state == ARCS_ASK && process_is_profiled())
        guest_run(catch_up, NULL);
    sampler_flush_events();
    switch (request->what) {
    case HPROF_START_:
    case HPROF_STOP_:
        control_record(request->what == HPROF_START_);
        request->result = 0;
        break;
    case HPROF_RESET_:
    case HPROF_DUMP_:
        if (process_is_profiled())
            guest_run(request->what == HPROF_RESET_ ? reset : dump, request);
        break;
    case HPROF_BEGIN_:
        if (arcs_chain_of_this_thread())
            regions_begin(&this_thread->regions, request->text, request->size);
        break;
    case HPROF_END_:
        if (this_thread)
            regions_end(&this_thread->regions);
        break;
    case HPROF_RECORDING_:
        request->result = !process_is_paused(&process);
        break;
    default: // From a newer header.
        break;
    }
}

// glibc's does nothing unless LD_PROFILE is set, and its other callers pass the address of a function.
WRAPPER void _dl_mcount_wrapper_check(void *argument)
{
    struct hprof_request_ *request = argument;
    if (process.started && memcmp(argument, HPROF_MAGIC_, sizeof request->magic) == 0) {
        if (request->text && request->size == (size_t)-1)
            request->size = strlen(request->text);
        request->size = request->text ? request->size : 0;
        serve(request);
    }
}
