// A library that spends its time inside libc's qsort, which calls back.
#include "words.h"

#include <stdlib.h>

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

int smallest_length(void)
{
    static int lengths[20000];
    for (int i = 0; i < 20000; i++)
        lengths[i] = i * 7919 % 1009 + 1;
    qsort(lengths, 20000, sizeof *lengths, compare);
    return lengths[0];
}
