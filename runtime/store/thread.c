#include "runtime/store/thread.h"
#include "base/sys.h"

// Work that the runtime is doing for the thread at this moment, such as this save, is left out.
void thread_update_record(struct thread *thread, uint64_t cpu_ns)
{
    struct record *record = &thread->record;
    cpu_ns = thread->guest.own_since_ns ?: cpu_ns ?: thread->guest.seen_cpu_ns;
    record->cpu_ns = less_or_zero(cpu_ns, thread->start_cpu_ns);
    record->tally.own_ns = thread->guest.own_ns;
    uint64_t end_ns = thread->ended ? thread->seen_ns : sys_clock_ns(CLOCK_MONOTONIC);
    record->elapsed_ns = less_or_zero(end_ns, record->start_ns);
    const struct waits *waits = &thread->waits;
    record->open_wait_node = waits->is_known ? waits->node : 0;
    record->open_wait_ns =
        less_or_zero(end_ns + waits->running_ns, waits->seen_ns + thread->start_cpu_ns + record->cpu_ns);
}

void thread_restart_times(struct thread *thread, uint64_t cpu_ns, uint64_t now_ns)
{
    struct record *record = &thread->record;
    thread_update_record(thread, cpu_ns);
    thread->start_cpu_ns += record->cpu_ns;
    record->start_ns += smaller(record->elapsed_ns, less_or_zero(now_ns, record->start_ns));
    record->forgotten = record->tally;
    thread->waits.is_known = false;
}
