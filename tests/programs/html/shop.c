// A small program with a known shape, for the pages' tests. Usage: shop N [MILLISECONDS_IN_PRICE]
#include "burn.h"

#include <pthread.h>
#include <stdlib.h>

static long price_ms = 120;

static void weigh(void)
{
    static long calls;
    if (!calls++) // Enough to rank above start-up code.
        BURN(12);
}

static void price(void)
{
    BURN((double)price_ms / 4); // The costliest line.
}

static void checkout(long n)
{
    for (int i = 0; i < 3; i++)
        price();
    for (long i = 0; i < n * n; i++)
        weigh();
}

static void restock(long n)
{
    price();
    BURN(20);
    for (long i = 0; i < n; i++)
        weigh();
}

static void *sweep(void *unused)
{
    BURN(30);
    return unused;
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? atol(argv[1]) : 40;
    price_ms = argc > 2 ? atol(argv[2]) : price_ms;
    pthread_t helper;
    pthread_create(&helper, NULL, sweep, NULL);
    pthread_join(helper, NULL);
    checkout(n);
    restock(n);
    nanosleep(&(struct timespec){.tv_nsec = 40000000}, NULL);
    return 0;
}
