// Transposes a matrix of the size given, in blocks if BLOCK is defined.
#include <stdlib.h>

#ifndef BLOCK
#define BLOCK size
#endif

__attribute__((noinline)) static void transpose(int size, const volatile int *from, volatile int *to)
{
    for (int top = 0; top < size; top += BLOCK)
        for (int left = 0; left < size; left += BLOCK)
            for (int i = top; i < top + BLOCK; i++)
                for (int j = left; j < left + BLOCK; j++)
                    to[i * size + j] = from[j * size + i];
}

int main(int argc, char **argv)
{
    int size = argc > 1 ? atoi(argv[1]) : 128;
    size_t bytes = (size_t)size * (size_t)size * sizeof(int);
    int *from = aligned_alloc(64, bytes), *to = aligned_alloc(64, bytes);
    for (int turn = 0; turn < 4; turn++)
        transpose(size, from, to);
    free(from);
    free(to);
    return 0;
}
