// Has one page fault for each page that it is asked for. Usage: touch PAGES
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch(size_t pages)
{
    size_t step = (size_t)getpagesize(), size = pages * step;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < size; i += step)
        memory[i] = 1;
}

int main(int argc, char **argv)
{
    touch(argc > 1 ? (size_t)atol(argv[1]) : 1);
    return 0;
}
