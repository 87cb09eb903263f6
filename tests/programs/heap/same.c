// Prints what a program can see of its allocator: where blocks lie, how large they are, and errno.
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    enum { SLOTS = 500 };
    static char *blocks[SLOTS];
    uint64_t hash = 0, state = 1;
    uintptr_t first = (uintptr_t)malloc(1);
    for (int i = 0; i < 50000; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        char **slot = &blocks[(state >> 33) % SLOTS];
        size_t size = 1 + (state >> 50) % 3000;
        errno = i;
        if (state >> 20 & 1) {
            *slot = realloc(*slot, size);
        } else {
            free(*slot);
            *slot = malloc(size);
        }
        hash = hash * 31 + ((uintptr_t)*slot - first) + malloc_usable_size(*slot) + (uint64_t)errno;
    }
    printf("%llx\n", (unsigned long long)hash);
    return 0;
}
