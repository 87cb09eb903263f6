// Makes n^1.5 calls, which no model of `hprof scale` fits, and crashes at large sizes. Usage: growth N
#include <math.h>
#include <stdlib.h>

enum { LARGEST_SIZE = 20000 };

static volatile long sink;

static void visit(void)
{
    for (int i = 0; i < 200; i++)
        sink++;
}

int main(int argc, char **argv)
{
    double n = argc > 1 ? atof(argv[1]) : 1;
    if (n > LARGEST_SIZE)
        abort();
    for (long i = lround(n * sqrt(n)); i > 0; i--)
        visit();
    return 0;
}
