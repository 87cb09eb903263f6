// stack.h: the registers and the stack that a walk reads, live or copied. Signal-safe. Any address may be
// asked for.
#pragma once
#include "runtime/core/cpu.h"

#include <stddef.h>

struct registers {
    uintptr_t values[CPU_REGISTERS]; // Numbered as in DWARF.
    uint64_t known;                  // A bit for each.
};

// What is known of a thread's own stack. It starts as the address of a local variable in `low` and `high`.
struct stack_bounds {
    uintptr_t low, high; // Between these it can be read without asking.
    uintptr_t floor;     // It does not reach down to here.
};

// Some registers, and the stack from sp upwards, as the kernel copied them into a circular buffer.
struct stack_copy {
    uintptr_t registers[CPU_REGISTERS];
    uint64_t known; // A bit for each register.
    const uint64_t *words;
    size_t first, mask; // In words. For a plain array, 0 and SIZE_MAX.
    size_t size;        // In bytes.
};

struct stack_reader {
    const struct stack_copy *copy; // If NULL, this process's memory is read.
    uintptr_t low, high;           // A part of that which is known to be readable.
    uintptr_t probed_page;         // And one more page.
    bool ran_off_copy;             // A read was refused for lying above the copy.
};

static inline uint64_t register_bit(int number)
{
    return UINT64_C(1) << number;
}

static inline bool registers_get(const struct registers *registers, uint64_t number, uintptr_t *value)
{
    if (number >= CPU_REGISTERS || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

static inline void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    for (int i = 0; i < CPU_REGISTERS; i++)
        registers->values[i] = cpu_register(context, i);
    registers->known = UINT64_MAX;
}

// For a walk from ordinary code. They hold until the calling function returns.
__attribute__((always_inline)) static inline void registers_from_here(struct registers *registers)
{
    cpu_here(registers->values);
    registers->known =
        register_bit(CPU_PC) | register_bit(CPU_SP) | register_bit(CPU_FP) | register_bit(CPU_KEPT);
}

// Takes in `sp` if it lies in the same stack.
void stack_bounds_extend(struct stack_bounds *bounds, uintptr_t sp);
// Asks the kernel whether an address of this process can be read.
bool stack_probe(struct stack_reader *reader, uintptr_t address);

static inline bool stack_load(struct stack_reader *reader, uintptr_t address, uintptr_t *value)
{
    const struct stack_copy *copy = reader->copy;
    if (!copy) {
        bool is_inside = address - reader->low < reader->high - reader->low;
        if (address % sizeof *value || (!is_inside && !stack_probe(reader, address)))
            return false;
        *value = *(const uintptr_t *)address;
        return true;
    }
    uintptr_t offset = address - copy->registers[CPU_SP];
    if (offset / sizeof *value >= copy->size / sizeof *value) {
        reader->ran_off_copy |= address >= copy->registers[CPU_SP];
        return false;
    }
    *value = copy->words[(copy->first + offset / sizeof *value) & copy->mask];
    return offset % sizeof *value == 0;
}
