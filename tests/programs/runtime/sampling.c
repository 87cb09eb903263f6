// Time that is spent elsewhere than in the program's own instructions, or hardly at all.
#include "workload.h"

#include <sys/mman.h>

static char block[1 << 18];

DISTINCT static void arithmetic(void)
{
    WORK(150);
}

DISTINCT static void scan_in_libc(void)
{
    memset(block, 'x', sizeof block - 1);
    REPEAT_FOR(
        200, for (int i = 0; i < 20; i++) {
            char *text = block;
            HIDE(text);
            CHECK(strlen(text) == sizeof block - 1);
        });
}

DISTINCT static void read_zeros(void)
{
    int fd = open("/dev/zero", O_RDONLY);
    REPEAT_FOR(200, for (int i = 0; i < 20; i++) CHECK(read(fd, block, sizeof block) > 0));
    close(fd);
}

DISTINCT static void library(void)
{
    arithmetic();
    scan_in_libc();
}

DISTINCT static void kernel(void)
{
    arithmetic();
    read_zeros();
}

DISTINCT static void nap(void)
{
    CHECK(usleep(300000) == 0);
}

DISTINCT static void sleeping(void)
{
    nap();
    arithmetic();
}

DISTINCT static void brief(void)
{
    WORK(3);
}

DISTINCT static int compare(const void *left, const void *right)
{
    static long comparisons;
    if (!left)
        return printf("%ld\n", comparisons);
    comparisons++;
    return *(const char *)left - *(const char *)right;
}

DISTINCT static void callback(void)
{
    for (size_t i = 0; i < 1000; i++)
        block[i] = (char)(i * 37 % 101);
    qsort(block, 1000, 1, compare);
    compare(NULL, NULL);
}

DISTINCT static void one_turn(void)
{
    WORK(20);
}

DISTINCT static void other_turn(void)
{
    WORK(20);
}

static void long_thread(void)
{
    for (int round = 0; round < 20; round++) {
        one_turn();
        other_turn();
    }
}

MAIN(SCENARIO(long_thread), SCENARIO(library), SCENARIO(kernel), SCENARIO(sleeping), SCENARIO(brief),
     SCENARIO(callback))
