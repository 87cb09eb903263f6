// cpu.h: what counting needs from each CPU.
//   count_one      adds 1, such that a signal handler on the same thread cannot lose a count
//   plain_address  a return address without its pointer signature
#pragma once
#include <stdint.h>

#if defined __x86_64__
#include "compiler_rt/x86_64/cpu.h"
#elif defined __aarch64__
#include "compiler_rt/aarch64/cpu.h"
#endif
