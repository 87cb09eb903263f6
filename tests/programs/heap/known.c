// Usage: known [N]. Each function's allocations are known from N.
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))
static void *volatile last;
static volatile size_t too_large = SIZE_MAX / 2;

KEEP void *table(size_t n)
{
    return last = malloc(8 * n * n);
}

KEEP void names(size_t n)
{
    static const char *volatile name = "twenty-three characters";
    for (size_t i = 0; i < n; i++)
        last = strdup(name);
}

KEEP void rows(size_t n)
{
    for (size_t i = 0; i < 50 * n; i++) {
        last = malloc(100); // the temporary one
        free(last);
    }
}

KEEP void buffer(size_t n)
{
    last = NULL;
    for (size_t i = 1; i <= n; i++)
        last = realloc(last, 10 * i);
    // clang takes an allocation whose block is unused to succeed, and to leave errno alone.
    void *volatile refused[] = {realloc(last, too_large), malloc(too_large), calloc(too_large, 4)};
    if (refused[0] || refused[1] || refused[2] || *(volatile int *)&errno != ENOMEM)
        abort();
    free(last);
}

// Optimised, this jumps to malloc and leaves no frame.
KEEP void *passes_on(size_t size)
{
    return malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI): empty blocks count too.
}

KEEP void every_form(void)
{
    static void *(*volatile allocate)(size_t) = malloc;
    void *volatile blocks[] = {calloc(10, 10),  aligned_alloc(64, 128),     memalign(32, 200), valloc(300),
                               allocate(70000), reallocarray(NULL, 4, 100), passes_on(0),      NULL};
    if (posix_memalign((void **)&blocks[7], 128, 500) != 0)
        abort();
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
}

int main(int argc, char **argv)
{
    size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 200;
    void *whole = table(n);
    names(n);
    rows(n);
    free(whole);
    buffer(n);
    every_form();
    puts("done");
    return 0;
}
