// glibc's profiling interface. All of it is here, or a static link would bring in glibc's beside it.
#include "compiler_rt/cpu.h"
#include "runtime/control/control.h"
#include "runtime/control/sampler.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/lifetime.h"
#include "runtime/hprof.h"

void __gmon_start__(void);
void __monstartup(unsigned long low, unsigned long high);
void __moncontrol(int on);
void write_profiling(void);
void __write_profiling(void);

static atomic_bool cleaned_up;

static void control(int on)
{
    sampler_flush_events();
    if (process.started && !cleaned_up)
        control_record(on);
}

static void start(void)
{
    process_start();
    if (atomic_exchange(&cleaned_up, false)) {
        process_lives_on();
        control(true);
    }
}

static void write_now(void)
{
    process_end(GMON_RUNNING, 0, NULL);
    process_lives_on();
}

// Every module calls this before its constructors, so the first library to start starts the runtime.
WRAPPER void __gmon_start__(void)
{
    process_start();
    process_note_starter(plain_address(__builtin_return_address(0)));
}

// There is no need for bounds: all code is profiled.
EXPORT void __monstartup(unsigned long low, unsigned long high)
{
    (void)low;
    (void)high;
    start();
}

EXPORT void monstartup(unsigned long low, unsigned long high) __attribute__((alias("__monstartup")));

EXPORT void __moncontrol(int on)
{
    control(on);
}

WRAPPER void moncontrol(int on)
{
    control(on);
}

// At exit, destructors have yet to run, and the runtime saves after them.
EXPORT void _mcleanup(void)
{
    if (!process.started || cleaned_up || real_caller_is_exit(__builtin_return_address(0)))
        return;
    control(false);
    cleaned_up = true;
    process_end(GMON_CLEANED_UP, 0, NULL);
}

EXPORT void __write_profiling(void)
{
    write_now();
}

WRAPPER void write_profiling(void)
{
    write_now();
}
