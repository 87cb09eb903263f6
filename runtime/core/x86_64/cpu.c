#include "runtime/core/cpu.h"

#include <cpuid.h>
#include <string.h>

// The x87, SSE, AVX and AVX-512 registers, and APX's general ones, in XSAVE's standard layout.
enum { SAVED_PARTS = 0x800e7, SAVE_AREA_SIZE = 2688, HEADER_OFFSET = 512, HEADER_SIZE = 64 };

static bool has_xsave;

void cpu_start(void)
{
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    has_xsave = ecx & bit_OSXSAVE;
}

void cpu_call_keeping_vectors(void *argument, void (*function)(void *))
{
    _Alignas(64) char area[SAVE_AREA_SIZE];
    memset(area + HEADER_OFFSET, 0, HEADER_SIZE);
    if (has_xsave)
        __asm__ volatile("xsave64 %0" : "+m"(area) : "a"(SAVED_PARTS), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(area));
    function(argument);
    if (has_xsave)
        __asm__ volatile("xrstor64 %0" : : "m"(area), "a"(SAVED_PARTS), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(area));
}

// Valgrind takes these rotations, which add up to nothing, as a request, and answers in rdx.
bool cpu_is_under_valgrind(void)
{
    uint64_t request[6] = {VALGRIND_REQUEST_IS_RUNNING}, answer = 0;
    __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi; xchg %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(request)
                     : "cc", "memory");
    return answer;
}
