// cpu.h: what the runtime needs from each CPU. All of it is signal-safe.
//
// Registers are numbered as in DWARF. Each CPU's header gives
//   CPU_REGISTERS, CPU_SP, CPU_FP, CPU_PC
//   CPU_KEPT               the register besides those three that unwind rules often depend on
//   CPU_LINK               where a call leaves the return address, or -1 for the stack
//   CPU_RED_ZONE           how many bytes below sp a function may use
//   CPU_SIGRETURN          the code that a signal handler returns to
//   CPU_SIGNAL_CONTEXT     the offset of the interrupted context from sp, in that code
//   CPU_SYSTEM_CALL        the instruction that makes a system call, of CPU_SYSTEM_CALL_SIZE bytes
//   CPU_PERF_MASK          perf_event's bits for all the registers; cpu_perf_register gives their order
//   CPU_REWRITES_CALLS     whether hot calls of hooks are rewritten; see rewrite/stubs.h
//   cpu_register           a register of a context; cpu_register_offset says where in it that lies
//   cpu_here               stores the present pc, sp, fp and kept register
//   cpu_follows_call       whether the 8 bytes before an address can end in a call
//   cpu_call_target        where that call goes, or 0 if it is indirect
//   cpu_least_frame_size   how far at least a function's stack pointer lies below its frame record
//   cpu_pops_and_returns   how many bytes the CPU_EPILOGUE_SIZE bytes at an address pop before returning, if
//                          they are the end of a _init that keeps no frame record; else 0
//   cpu_context_return     where the function of a context made by makecontext will return to
//   cpu_may_be_restarting  false if the registers show that a context is not set to restart a system call
//   cpu_system_call        the call that a context at CPU_SYSTEM_CALL will make
//   cpu_skip_system_call   moves such a context past the call, and gives it a result
#pragma once
#include "compiler_rt/cpu.h"

struct system_call {
    long number;
    int arguments[4]; // Enough for descriptors and flags.
};

#if defined __x86_64__
#include "runtime/core/x86_64/cpu.h"
#elif defined __aarch64__
#include "runtime/core/aarch64/cpu.h"
#endif

enum { VALGRIND_REQUEST_IS_RUNNING = 0x1001 };

// Not signal-safe; call it before the next.
void cpu_start(void);
// Calls code that is not the runtime's, and so may use vector registers, where those must be kept.
void cpu_call_keeping_vectors(void *argument, void (*function)(void *));
bool cpu_is_under_valgrind(void);
// Calls `function` and returns true; or returns false as soon as cpu_abandon is given the word that it set.
bool cpu_attempt(void *argument, void (*function)(void *), uintptr_t *way_back);
_Noreturn void cpu_abandon(uintptr_t way_back);
void cpu_call_on_stack(void *argument, void (*function)(void *), void *stack_top);
// The new task calls `function` and exits. Returns its id, or -errno. `id` is for the flags that set and
// clear one.
long cpu_clone(unsigned long flags, void *stack_top, void *thread_pointer, void (*function)(void *),
               void *argument, _Atomic int *id);
