#include "runtime/core/cpu.h"

void cpu_start(void)
{
}

// Valgrind takes these rotations, which add up to nothing, as a request, and answers in x3.
bool cpu_is_under_valgrind(void)
{
    uint64_t request[6] = {VALGRIND_REQUEST_IS_RUNNING};
    register uint64_t answer __asm__("x3") = 0;
    register uint64_t *address __asm__("x4") = request;
    __asm__ volatile(
        "ror x12, x12, 3; ror x12, x12, 13; ror x12, x12, 51; ror x12, x12, 61; orr x10, x10, x10"
        : "+r"(answer)
        : "r"(address)
        : "cc", "memory");
    return answer;
}
