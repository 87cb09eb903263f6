// Scenarios for repeated runs. Some tell the runs apart by the length of a file that each run extends.
#include "../runtime/workload.h"

#include <signal.h>

static long run_number(void)
{
    int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
    CHECK(fd >= 0 && write(fd, "x", 1) == 1);
    return lseek(fd, 0, SEEK_CUR);
}

DISTINCT void step(void)
{
    EFFECT();
}

DISTINCT void larger(void)
{
    REPEAT_FOR(1.2, SPIN(5000));
}

DISTINCT void smaller(void)
{
    REPEAT_FOR(0.3, SPIN(5000));
}

DISTINCT void steady(void)
{
    WORK(20);
}

DISTINCT void fickle(long run)
{
    WORK(run % 2 ? 2 : 40);
}

static void brief(void)
{
    larger();
    smaller();
}

static void uneven(void)
{
    steady();
    fickle(run_number());
}

// Prints a checksum of the first N bytes of its input, where N is the argument times the run's number.
static void reads(void)
{
    long limit = strtol(arguments[2], NULL, 10) * run_number(), count = 0, sum = 0;
    for (int byte; count < limit && (byte = getchar()) != EOF; count++)
        sum += byte * (count % 7 + 1);
    printf("%ld %ld\n", count, sum);
}

// The third run, or with "first" every run, does what the argument says.
static void third(void)
{
    step();
    if (run_number() != 3 && !arguments[3])
        return;
    if (strcmp(arguments[2], "crashes") == 0)
        abort();
    if (strcmp(arguments[2], "fails") == 0)
        exit(9);
    if (strcmp(arguments[2], "resists") == 0)
        signal(SIGTERM, SIG_IGN);
    printf("%d\n", getpid());
    fflush(stdout);
    for (;;)
        usleep(1000);
}

MAIN(SCENARIO(brief), SCENARIO(uneven), SCENARIO(reads), SCENARIO(third))
