#pragma once
#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { CPU_FP = 29, CPU_LINK = 30, CPU_KEPT = CPU_LINK, CPU_SP = 31, CPU_PC = 32, CPU_REGISTERS = 33 };
enum { CPU_SIGNAL_CONTEXT = sizeof(siginfo_t), CPU_REWRITES_CALLS = false, CPU_EPILOGUE_SIZE = 4 };
#define CPU_PERF_MASK ((UINT64_C(1) << CPU_REGISTERS) - 1)
enum { CPU_RED_ZONE = 0, CPU_GOT_RELOCATION = R_AARCH64_GLOB_DAT, CPU_PLT_RELOCATION = R_AARCH64_JUMP_SLOT };
enum { CPU_COPY_RELOCATION = R_AARCH64_COPY };
#define CPU_SIGRETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, 139; svc 0
#define CPU_SYSTEM_CALL "\x01\x00\x00\xd4"
enum { CPU_SYSTEM_CALL_SIZE = sizeof CPU_SYSTEM_CALL - 1 };

// sp and pc follow the numbered registers.
static inline size_t cpu_register_offset(int number)
{
    return offsetof(ucontext_t, uc_mcontext.regs) + (size_t)number * sizeof(uint64_t);
}

static inline uintptr_t cpu_register(const ucontext_t *context, int number)
{
    const mcontext_t *machine = &context->uc_mcontext;
    return number == CPU_PC ? machine->pc : number == CPU_SP ? machine->sp : machine->regs[number];
}

static inline int cpu_perf_register(int index)
{
    return index;
}

__attribute__((always_inline)) static inline void cpu_here(uintptr_t registers[CPU_REGISTERS])
{
    __asm__ volatile("str x29, %0; str x30, %1; mov x9, sp; str x9, %2; adr x9, .; str x9, %3"
                     : "=m"(registers[CPU_FP]), "=m"(registers[CPU_KEPT]), "=m"(registers[CPU_SP]),
                       "=m"(registers[CPU_PC])
                     :
                     : "x9");
}

static inline bool cpu_follows_call(const uint8_t *address)
{
    bool direct = address[-1] >> 2 == 0x25;
    return direct || ((address[-1] & 0xfe) == 0xd6 && address[-2] == 0x3f);
}

static inline uintptr_t cpu_call_target(const uint8_t *address)
{
    uint32_t call = *(const uint32_t *)(address - 4);
    return call >> 26 == 0x25 ? (uintptr_t)(address - 4 + ((int32_t)(call << 6) >> 4)) : 0;
}

// gcc puts the record at the bottom of the frame.
static inline uintptr_t cpu_least_frame_size(const uint8_t *code)
{
    (void)code;
    return 0;
}

static inline uintptr_t cpu_pops_and_returns(const uint8_t *code)
{
    (void)code;
    return 0;
}

static inline uintptr_t cpu_context_return(const ucontext_t *context)
{
    return cpu_register(context, CPU_LINK);
}

// A system call leaves no trace in the registers.
static inline bool cpu_may_be_restarting(const ucontext_t *context)
{
    (void)context;
    return true;
}

static inline struct system_call cpu_system_call(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    return (struct system_call){
        (long)machine->regs[8],
        {(int)machine->regs[0], (int)machine->regs[1], (int)machine->regs[2], (int)machine->regs[3]}};
}

static inline void cpu_skip_system_call(ucontext_t *context, long result)
{
    context->uc_mcontext.regs[0] = (uint64_t)result;
    context->uc_mcontext.pc += CPU_SYSTEM_CALL_SIZE;
}
