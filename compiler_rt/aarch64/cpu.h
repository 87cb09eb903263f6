#pragma once
#include <stdint.h>

static inline void count_one(uint64_t *count)
{
    __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
}

static inline uintptr_t plain_address(const void *address)
{
    register const void *link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); // xpaclri, which does nothing on CPUs without pointer authentication.
    return (uintptr_t)link;
}
