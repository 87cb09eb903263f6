// weight.h: the time that a sample stands for, and arithmetic that cannot wrap.
#pragma once
#include <stdint.h>

struct weight {
    uint64_t user_ns, system_ns;
};

static inline uint64_t weight_total(struct weight weight)
{
    return weight.user_ns + weight.system_ns;
}

static inline void weight_add(struct weight *sum, struct weight weight)
{
    sum->user_ns += weight.user_ns;
    sum->system_ns += weight.system_ns;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t less_or_zero(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t proportion(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return denominator ? (uint64_t)((unsigned __int128)value * numerator / denominator) : 0;
}
