// Runs a program from csmith, compiled with -Dmain=csmith_main, as often as its argument says. Each round
// begins with the same globals, so that later ones go through the calls that the first had rewritten.
// With -DEMPTY_HOOKS it also has hooks that do nothing, for the run without a profiler.
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

int csmith_main(int argc, char **argv);
extern char __data_start[], _end[];

int main(int argc, char **argv)
{
#ifdef EMPTY_HOOKS
    // Some of csmith's programs never end.
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
#endif
    int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1, status = 0;
    size_t size = (size_t)(_end - __data_start);
    char *globals = malloc(size);
    if (!globals)
        abort();
    memcpy(globals, __data_start, size);
    for (int round = 0; round < rounds; round++) {
        if (round)
            memcpy(__data_start, globals, size);
        status |= csmith_main(1, argv);
    }
    free(globals);
    return status;
}

#ifdef EMPTY_HOOKS
#define EMPTY(name)  \
    void name(void); \
    void name(void)  \
    {                \
    }
EMPTY(mcount)
EMPTY(_mcount)
EMPTY(__fentry__)
#endif
