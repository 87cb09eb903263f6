#include "runtime/core/process.h"
#include "base/sys.h"
#include "runtime/control/checkpoint.h"
#include "runtime/control/control.h"
#include "runtime/control/sampler.h"
#include "runtime/core/complain.h"
#include "runtime/core/guest.h"
#include "runtime/core/modules.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/run.h"
#include "runtime/entry/signals/signals.h"
#include "runtime/save/save.h"
#include "runtime/sources/clock/batch.h"
#include "runtime/sources/rewrite/rewrite.h"
#include "runtime/sources/rewrite/stubs.h"
#include "runtime/store/store.h"
#include "runtime/store/thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct process process;

// A sanitizer that finds a fault leaves by a system call of its own.
__attribute__((weak)) EXPORT void __sanitizer_set_death_callback(void (*callback)(void));

bool process_is_profiled(void)
{
    return process.started && SYS(getpid) == process.pid;
}

bool process_has_one_thread(void)
{
    __attribute__((weak)) extern char __libc_single_threaded; // Since glibc 2.32.
    return &__libc_single_threaded && __libc_single_threaded;
}

// By process id, so that the checkpoint process can ask too.
uint64_t process_cpu_ns(void)
{
    return sys_clock_ns((clockid_t)(~(unsigned)process.pid << 3 | 2));
}

void process_pause(bool paused)
{
    if (paused)
        process.flags |= GMON_PROCESS_PAUSED;
    if (paused && !process.paused)
        process.paused_at_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (atomic_exchange(&process.paused, paused) && !paused)
        process.paused_ns += sys_clock_ns(CLOCK_MONOTONIC) - process.paused_at_ns;
    arcs_enabled = !paused;
    stubs_follow_enabled();
}

// Regions read this at every entry, so it goes through libc, which needs no system call.
uint64_t process_active_ns(void)
{
    struct timespec now = {0, 0};
    if (process.paused)
        return process.paused_at_ns - process.paused_ns;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec - process.paused_ns;
}

static void end(void *ending)
{
    sampler_flush();
    save_at_end(ending);
}

void process_end(enum gmon_ending ending, int code, const ucontext_t *where)
{
    if (process_is_profiled())
        guest_run(end, &(struct ending){ending, code, where, .certain = false});
}

void process_die(int signal, const ucontext_t *where)
{
    if (process_is_profiled())
        guest_run(end, &(struct ending){GMON_SIGNALLED, signal, where, .certain = true});
}

static void watch_again(void *unused)
{
    (void)unused;
    checkpoint_start();
}

void process_lives_on(void)
{
    if (!process_is_profiled())
        return;
    checkpoint_expect();
    if (checkpoint_watcher_is_urgent())
        guest_run(watch_again, NULL);
}

static void end_by_exit(void *unused, int status)
{
    (void)unused;
    process_end(GMON_EXITED, status & 0xff, NULL);
}

static void end_by_sanitizer(void)
{
    end_by_exit(NULL, EXIT_FAILURE);
}

// A handler that is registered now runs when every module's destructors have.
__attribute__((destructor)) static void end_after_destructors(void)
{
    process.exiting = true;
    if (process.started && __cxa_atexit(end_by_exit, NULL, NULL) != 0)
        end_by_exit(NULL, EXIT_SUCCESS);
}

static void end_unless_ended(void *unused, int status)
{
    if (!process.exiting)
        end_by_exit(unused, status);
}

// Registered this early, the handler runs last of all.
void process_note_starter(uintptr_t address)
{
    static atomic_bool expected;
    if (process.started && !place_holds(modules_executable(), address) && !atomic_exchange(&expected, true))
        __cxa_atexit(end_unless_ended, NULL, NULL);
}

static void take_identity(void)
{
    process.pid = (int)SYS(getpid);
    process.parent_key = process.key;
    process.key = run_random_id();
    process.start_cpu_ns = process_cpu_ns();
    process.helper_ns = process.watcher_ns = 0;
}

// After the clocks have started, which can block for a while.
static void start_elapsed_time(void)
{
    process.start_date_ns = sys_clock_ns(CLOCK_REALTIME);
    process.start_ns = sys_clock_ns(CLOCK_MONOTONIC);
}

void process_restart_times(void)
{
    process.start_cpu_ns = process_cpu_ns();
    process.helper_ns = process.watcher_ns = 0;
    if (process.paused)
        process.flags |= GMON_PROCESS_PAUSED;
    else
        process.flags &= ~(unsigned)GMON_PROCESS_PAUSED;
    process.flags &= ~(unsigned)GMON_PROCESS_TIMELINE_CUT;
    process.flags |= GMON_PROCESS_RESET;
    start_elapsed_time();
}

// Whether a fork succeeded is known only to its child.
static void before_fork(void)
{
    if (!process.forks) {
        long page =
            SYS(mmap, 0, sizeof *process.forks, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        process.forks = sys_failed(page) ? NULL : (_Atomic uint64_t *)page;
    }
}

static void after_fork_in_child(void)
{
    struct guest guest = guest_enter();
    if (process.forks) {
        *process.forks += !process.file_each;
        SYS(munmap, process.forks, sizeof *process.forks);
        process.forks = NULL;
    }
    take_identity();
    process.flags &= ~(unsigned)GMON_PROCESS_SHORTENED;
    process.flags |= GMON_PROCESS_FORKED;
    arcs_lost = 0;
    rewrite_after_fork();
    run_after_fork();
    save_after_fork();
    checkpoint_after_fork();
    clocks_start_burst();
    regions_forget();
    events_forget();
    batch_after_fork();
    threads_after_fork(store_after_fork());
    start_elapsed_time();
    if (checkpoint_watcher_is_urgent())
        checkpoint_start();
    guest_leave(&guest);
}

static void start(void)
{
    uint64_t thread_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    take_identity();
    complain_start();
    modules_start();
    if (!modules_executable())
        return;
    bool first = run_join();
    if (!walk_start(stubs_exit))
        process.flags |= GMON_PROCESS_FRAME_POINTERS;
    events_start();
    control_start();
    save_start();
    signals_start();
    pthread_atfork(before_fork, NULL, after_fork_in_child);
    __cxa_at_quick_exit(end_by_exit, NULL);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(end_by_sanitizer);
    process.started = true;
    clocks_start_burst();
    threads_start(thread_cpu_ns);
    start_elapsed_time();
    checkpoint_prepare();
    if (first || checkpoint_watcher_is_urgent())
        checkpoint_start();
}

void process_start(void)
{
    static atomic_bool begun;
    // A library that does not need libc can be initialised before it.
    if (!environ || atomic_exchange(&begun, true))
        return;
    struct guest guest = guest_enter();
    real_functions();
    if (modules_first_runtime_is_this_one()) {
        start();
        arcs_enabled = process.started && !process.paused;
        signals_adopt_mask(&guest.mask);
        process_note_starter((uintptr_t)process_start);
    }
    guest_leave(&guest);
}

// The earliest constructor of its module. __gmon_start__ usually comes earlier still.
__attribute__((section(".init_array.00000"), used)) static void (*start_early)(void) = process_start;
