#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum { CPU_KEPT = 3, CPU_FP = 6, CPU_SP = 7, CPU_PC = 16, CPU_REGISTERS = 17, CPU_LINK = -1 };
enum { CPU_SIGNAL_CONTEXT = 0, CPU_REWRITES_CALLS = true };
#define CPU_SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall

static inline uintptr_t cpu_register(const ucontext_t *context, int number)
{
    static const uint8_t places[CPU_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                  REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                  REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return (uintptr_t)context->uc_mcontext.gregs[places[number]];
}

static inline bool cpu_follows_call(const uint8_t *address)
{
    for (int length = 2; length <= 7; length++)
        if (address[-length] == 0xff && (address[1 - length] & 0x38) == 0x10)
            return true;
    return address[-5] == 0xe8;
}

static inline uintptr_t cpu_context_return(const ucontext_t *context)
{
    return *(const uintptr_t *)cpu_register(context, CPU_SP);
}
