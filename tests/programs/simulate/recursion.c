// Mutual recursion and a library's callbacks, each reached from a cheap caller and from a costly one.
#include <stdlib.h>

#define KEEP __attribute__((noinline))
static volatile long sink;

KEEP static void odd(int depth, int turns);

KEEP static void even(int depth, int turns)
{
    for (int i = 0; i < turns; i++)
        sink++;
    if (depth)
        odd(depth - 1, turns);
    sink++;
}

KEEP static void odd(int depth, int turns)
{
    even(depth - 1, turns);
    sink++;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

KEEP static void sort(int count)
{
    static int numbers[2000];
    for (int i = 0; i < count; i++)
        numbers[i] = i * 7919 % count;
    qsort(numbers, (size_t)count, sizeof *numbers, compare);
    sink++;
}

KEEP static void cheap(void)
{
    odd(2001, 1);
    sort(10);
    sink++;
}

KEEP static void costly(void)
{
    even(20, 5000);
    sort(2000);
    sink++;
}

int main(void)
{
    cheap();
    costly();
    return 0;
}
