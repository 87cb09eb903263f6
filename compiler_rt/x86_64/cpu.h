#pragma once
#include <stdint.h>

static inline void count_one(uint64_t *count)
{
    __asm__("incq %0" : "+m"(*count));
}

static inline uintptr_t plain_address(const void *address)
{
    return (uintptr_t)address;
}
