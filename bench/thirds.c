// thirds PERCENT: three kinds of work of about equal length. `sort` does this much of its usual work.
#include <stdlib.h>

enum { ROUNDS = 10, KEYS = 500, SLOTS = 1 << 16 };

static unsigned keys[KEYS], slots[SLOTS], seed = 1;
static volatile double sink;

void divide(void)
{
    double x = 1;
    for (int i = 0; i < 1200000; i++)
        x = 1 + 1 / x;
    sink = x;
}

void hash(void)
{
    for (int i = 0; i < 5000000; i++) {
        seed = seed * 1664525 + 1013904223;
        slots[seed >> 16] += seed;
    }
}

void sort(long percent)
{
    for (long round = 0; round < 2 * percent; round++)
        for (int i = 0, j; i < KEYS; i++) {
            seed = seed * 1664525 + 1013904223;
            for (j = i; j > 0 && keys[j - 1] > seed; j--)
                keys[j] = keys[j - 1];
            keys[j] = seed;
        }
}

int main(int argc, char **argv)
{
    for (int round = 0; round < ROUNDS; round++) {
        divide();
        hash();
        sort(argc > 1 ? strtol(argv[1], NULL, 10) : 100);
    }
    sink = slots[0] + keys[0];
    return 0;
}
