// Calls are counted by run-time address, which dlclose lets another library have.
#include "runtime/control/control.h"
#include "runtime/core/guest.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"

static void begin(void *unused)
{
    (void)unused;
    control_begin_unloading();
}

static void end(void *unused)
{
    (void)unused;
    control_end_unloading();
}

WRAPPER int dlclose(void *handle)
{
    if (!process_is_profiled() || guest_is_inside())
        return real_functions()->dlclose(handle);
    guest_run(begin, NULL);
    int result = real_functions()->dlclose(handle);
    guest_run(end, NULL);
    return result;
}
