#pragma once
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { CPU_KEPT = 3, CPU_FP = 6, CPU_SP = 7, CPU_PC = 16, CPU_REGISTERS = 17, CPU_LINK = -1 };
enum { CPU_SIGNAL_CONTEXT = 0, CPU_REWRITES_CALLS = true, CPU_EPILOGUE_SIZE = 5 };
enum { CPU_PERF_MASK = 0xff01ff }; // Without the flags and the segments.
enum { CPU_RED_ZONE = 128, CPU_GOT_RELOCATION = R_X86_64_GLOB_DAT, CPU_PLT_RELOCATION = R_X86_64_JUMP_SLOT };
enum { CPU_COPY_RELOCATION = R_X86_64_COPY };
#define CPU_SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall
#define CPU_SYSTEM_CALL "\x0f\x05"
enum { CPU_SYSTEM_CALL_SIZE = sizeof CPU_SYSTEM_CALL - 1 };

static inline size_t cpu_register_offset(int number)
{
    static const uint8_t places[CPU_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                  REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                  REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return offsetof(ucontext_t, uc_mcontext.gregs) + places[number] * sizeof(greg_t);
}

static inline uintptr_t cpu_register(const ucontext_t *context, int number)
{
    return (uintptr_t) * (const greg_t *)((const char *)context + cpu_register_offset(number));
}

static inline int cpu_perf_register(int index)
{
    static const uint8_t numbers[CPU_REGISTERS] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
    return numbers[index];
}

__attribute__((always_inline)) static inline void cpu_here(uintptr_t registers[CPU_REGISTERS])
{
    __asm__ volatile("mov %%rsp, %0; mov %%rbp, %1; mov %%rbx, %2; lea (%%rip), %3"
                     : "=m"(registers[CPU_SP]), "=m"(registers[CPU_FP]), "=m"(registers[CPU_KEPT]),
                       "=a"(registers[CPU_PC]));
}

static inline bool cpu_follows_call(const uint8_t *address)
{
    for (int length = 2; length <= 7; length++)
        if (address[-length] == 0xff && (address[1 - length] & 0x38) == 0x10)
            return true;
    return address[-5] == 0xe8;
}

static inline intptr_t cpu_operand_32(const uint8_t *at)
{
    return (int32_t)(at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24);
}

static inline uintptr_t cpu_call_target(const uint8_t *address)
{
    return address[-5] == 0xe8 ? (uintptr_t)(address + cpu_operand_32(address - 4)) : 0;
}

// Adds up the pushes and the subtraction that follow `push %rbp`, as far as the instructions are familiar.
static inline uintptr_t cpu_least_frame_size(const uint8_t *code)
{
    code += code[0] == 0xf3 ? 4 : 0; // endbr64
    if (*code++ != 0x55)
        return 0;
    for (uintptr_t size = 0;;) {
        if (code[0] == 0x48 && code[1] == 0x81 && code[2] == 0xec)
            return size + (uintptr_t)cpu_operand_32(code + 3);
        if (code[0] == 0x48 && code[1] == 0x83 && (code[2] == 0xec || (code[2] == 0xc4 && code[3] == 0x80)))
            return size + code[3];
        code += (*code & 0xf0) == 0x40; // A REX prefix.
        bool is_push = (*code & 0xf8) == 0x50, is_move = code[0] == 0x89 && code[1] >= 0xc0;
        if (!is_push && !is_move)
            return size;
        size += is_push ? 8 : 0;
        code += is_push ? 1 : 2;
    }
}

// add $N, %rsp; ret
static inline uintptr_t cpu_pops_and_returns(const uint8_t *code)
{
    return code[0] == 0x48 && code[1] == 0x83 && code[2] == 0xc4 && code[3] < 0x80 && code[4] == 0xc3
               ? code[3]
               : 0;
}

static inline uintptr_t cpu_context_return(const ucontext_t *context)
{
    return *(const uintptr_t *)cpu_register(context, CPU_SP);
}

// The instruction leaves the address of the next one in rcx.
static inline bool cpu_may_be_restarting(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RCX] == registers[REG_RIP] + CPU_SYSTEM_CALL_SIZE;
}

static inline struct system_call cpu_system_call(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct system_call){
        registers[REG_RAX],
        {(int)registers[REG_RDI], (int)registers[REG_RSI], (int)registers[REG_RDX], (int)registers[REG_R10]}};
}

static inline void cpu_skip_system_call(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
    context->uc_mcontext.gregs[REG_RIP] += CPU_SYSTEM_CALL_SIZE;
}
