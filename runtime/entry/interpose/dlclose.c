// Counts are kept by run-time address, so they are resolved before dlclose lets addresses be reused.
// dlopen is left alone: its search depends on who calls it.
#include "runtime/core/guest.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/sources/events/copies.h"
#include "runtime/store/store.h"

enum { PATIENCE_MS = 5000 };

static void swap_closing(struct buffer *places)
{
    struct buffer other = this_thread->closing;
    this_thread->closing = *places;
    *places = other;
}

static void before_closing(void *places)
{
    copies_before_dlclose();
    if (!lock_take(&store.lock, PATIENCE_MS))
        return;
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        store_collect_arcs(thread);
    swap_closing(places);
    lock_release(&store.lock);
}

static void after_closing(void *places)
{
    copies_after_dlclose();
    if (!lock_take(&store.lock, PATIENCE_MS))
        return;
    store_collect_arcs(this_thread);
    swap_closing(places);
    lock_release(&store.lock);
}

WRAPPER int dlclose(void *handle)
{
    if (!process_is_profiled() || guest_is_inside() || !arcs_chain_of_this_thread())
        return real_functions()->dlclose(handle);
    // Listing takes the loader's lock, which can be a long wait, so signals stay unblocked.
    struct buffer places = {0};
    modules_list_unloadable(&places);
    guest_run(before_closing, &places);
    int result = real_functions()->dlclose(handle);
    guest_run(after_closing, &places);
    buffer_free(&places);
    return result;
}
