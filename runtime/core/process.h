// process.h: what the runtime knows about the process that it lives in, and its start and end.
#pragma once
#include "base/run_options.h"
#include "gmon/format.h"

#include <stdatomic.h>
#include <ucontext.h>

struct process {
    bool started; // Until then, and for good in a second copy of the runtime, wrappers only forward.
    struct run_settings settings;
    uint64_t frequency;    // Of the clock, from -F or -c; 0 for the default.
    struct buffer options; // The variables that set them, as text.
    uint64_t run_id;
    struct buffer path; // Of the profile.
    bool file_each;     // GMON_OUT_PREFIX asked for a file for each process.
    bool writes_classic_records;
    bool privileged; // By setuid or the like.
    int32_t rank;
    struct buffer command;

    int pid;
    uint64_t key, parent_key;
    uint64_t start_date_ns, start_ns; // By the real-time and the monotonic clock.
    uint64_t start_cpu_ns;            // What came before, such as an earlier program, is not this one's.
    _Atomic uint64_t helper_ns, watcher_ns; // CPU time of our own tasks. Only the first are in the process.
    _Atomic uint64_t *forks;                // Shared with the children, which count themselves.
    atomic_uint flags;                      // GMON_PROCESS_*.
    atomic_bool paused;
    atomic_bool exiting;                      // Destructors are running.
    _Atomic uint64_t paused_ns, paused_at_ns; // The pauses that are over; the last one's start.
};

extern struct process process;

// Not signal-safe. Does nothing the second time.
void process_start(void);
// Not signal-safe. If the code at `address` is a library's, libc has yet to start. Until it does, `exit` runs
// no destructors, so the profile must be saved in another way.
void process_note_starter(uintptr_t address);
// The rest is signal-safe.
// False in a vfork child, whose memory is its parent's, and in any child made behind libc's back.
bool process_is_profiled(void);
bool process_has_one_thread(void); // False if in doubt.
uint64_t process_cpu_ns(void);
void process_pause(bool paused);
// A monotonic clock that stands still during pauses.
uint64_t process_active_ns(void);
// Lets the process's CPU and elapsed time begin now.
void process_restart_times(void);
// Saves the profile. The process may yet live on, and save again.
void process_end(enum gmon_ending ending, int code, const ucontext_t *where);
void process_lives_on(void);
// Saves the profile, and keeps other threads from ending the process in some other way meanwhile.
void process_die(int signal, const ucontext_t *where);
