// Misses that can be worked out by hand, for a 32 KiB, 8-way first cache of 64-byte lines.
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))
enum { ROWS = 256, COLUMNS = 256, TESTS = 1 << 15, COPIED = 1 << 18 };

static _Alignas(64) volatile int grid[ROWS][COLUMNS];
static _Alignas(64) char source[COPIED], copy[COPIED];
static volatile size_t copied = COPIED;
static volatile long sink;

// 65,536 loads, of which one in 16 starts a line.
KEEP static void by_rows(void)
{
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            grid[i][j];
}

// A column falls into four sets, which hold 32 of its 256 lines: every load misses.
KEEP static void by_columns(void)
{
    for (int j = 0; j < COLUMNS; j++)
        for (int i = 0; i < ROWS; i++)
            grid[i][j]; // by columns
}

// Half of the tests cannot be foreseen.
KEEP static void toss_coins(void)
{
    unsigned long state = 1;
    for (int i = 0; i < TESTS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        if (state >> 63)
            sink++;
    }
}

// All its misses are in the C library.
KEEP static void copy_all(void)
{
    memcpy(copy, source, copied);
    sink += copy[1];
}

KEEP static void spin(int turns)
{
    while (turns--)
        sink++;
}

// Sharing spin's cost by calls would give this nearly all of it.
KEEP static void often(void)
{
    for (int i = 0; i < 99; i++)
        spin(1);
    sink++;
}

KEEP static void once(void)
{
    spin(20000);
    sink++;
}

// In a direct-mapped cache, its misses depend on where the stack lies.
KEEP static void mix_stack_and_data(void)
{
    enum { LENGTH = 64 };
    volatile int local[LENGTH] = {0};
    for (int turn = 0; turn < 200; turn++)
        for (int i = 0; i < LENGTH; i++)
            local[i] += grid[0][i] + grid[1][2 * i];
}

int main(void)
{
    source[1] = (char)copied;
    by_rows();
    by_columns();
    toss_coins();
    copy_all();
    often();
    once();
    mix_stack_and_data();
    return 0;
}
