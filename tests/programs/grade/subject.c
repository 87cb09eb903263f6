// A student's program. Usage: subject [MILLISECONDS [ENDING]]
#include "../runtime/workload.h"

#include <signal.h>
#include <sys/stat.h>

void other_file(void);
void moncontrol(int mode);

DISTINCT void leaf(void)
{
    EFFECT();
}

DISTINCT void never_called(void)
{
    leaf();
}

// other.c has functions of the same names, and runs its `twin` but not its `sleeper`.
DISTINCT static void twin(void)
{
    EFFECT();
}

DISTINCT static void sleeper(void)
{
    EFFECT();
}

__attribute__((no_instrument_function)) DISTINCT void without_hook(void)
{
    EFFECT();
}

// Called 3 times through a pointer, and 4 times inline.
__attribute__((always_inline)) static inline void half_inlined(void)
{
    EFFECT();
}

__attribute__((always_inline)) static inline void all_inlined(void)
{
    EFFECT();
}

DISTINCT static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

DISTINCT void sort_two(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof *pair, by_value);
    EFFECT();
}

DISTINCT void often(void)
{
    for (int i = 0; i < 1200; i++)
        leaf();
}

DISTINCT void busy(double milliseconds)
{
    for (double end = thread_seconds() + milliseconds / 1000; thread_seconds() < end;)
        for (int i = 0; i < 100000; i++)
            EFFECT();
}

static int end_as(const char *ending)
{
    if (strcmp(ending, "once") == 0 && mkdir("ran", 0777) == 0)
        return 1;
    if (strcmp(ending, "child") == 0 && fork() == 0)
        abort();
    if (strcmp(ending, "orphan") == 0 && fork() == 0)
        return 0;
    wait(NULL);
    if (strcmp(ending, "kill") == 0 || strcmp(ending, "orphan") == 0)
        raise(SIGKILL);
    if (strcmp(ending, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(ending, "pause") == 0)
        moncontrol(0);
    while (strcmp(ending, "hang") == 0)
        pause();
    return strcmp(ending, "fail") == 0 ? 7 : 0;
}

int main(int argc, char **argv)
{
    void (*volatile pointer)(void) = half_inlined;
    for (int i = 0; i < 3; i++)
        pointer();
    for (int i = 0; i < 4; i++)
        half_inlined();
    all_inlined();
    often();
    leaf();
    twin();
    sleeper();
    other_file();
    without_hook();
    sort_two();
    busy(argc > 1 ? strtod(argv[1], NULL) : 0);
    return end_as(argc > 2 ? argv[2] : "");
}
