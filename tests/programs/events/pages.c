// One function takes 50,000 page faults and another computes.
#include "../runtime/workload.h"

#include <alloca.h>
#include <sys/mman.h>

enum { PAGES = 50000 };

DISTINCT void touch(char *memory, long page_size)
{
    for (long i = 0; i < PAGES; i++)
        ((volatile char *)memory)[i * page_size] = 1;
}

DISTINCT void compute(int ms)
{
    WORK(ms);
}

// The first faults in the vDSO's data and in a file take the kernel's slow path, which a signal sends back.
DISTINCT void read_mapped_file(void)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    volatile char *bytes = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    CHECK(bytes != MAP_FAILED && bytes[1] == 'E');
    bytes[1] = (char)thread_seconds();
}

int main(int argc, char **argv)
{
    long page_size = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, PAGES * page_size, MADV_NOHUGEPAGE);
    read_mapped_file();
    touch(memory, page_size);
    void *room = alloca(argc > 2 ? atoi(argv[2]) : 1);
    HIDE(room);
    compute(argc > 1 ? atoi(argv[1]) : 200);
}
