// Touches as many fresh pages as its argument says, and then a fixed number elsewhere.
#include "../runtime/workload.h"

#include <sys/mman.h>

enum { FIXED_PAGES = 500 };

static inline __attribute__((always_inline)) void fault_in(long pages)
{
    long page_size = sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise((void *)memory, pages * page_size, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i * page_size] = 1;
}

DISTINCT void touch(long pages)
{
    fault_in(pages);
}

DISTINCT void fixed(void)
{
    fault_in(FIXED_PAGES);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    touch(atol(argv[1]));
    fixed();
}
