// Usage: threads THOUSANDS [THREADS]. The threads share that many thousand calls of the same two functions.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 16 };

__attribute__((noinline)) unsigned long mix(unsigned long x)
{
    for (int i = 0; i < 4; i++)
        x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
    return x;
}

__attribute__((noinline)) unsigned long step(unsigned long x)
{
    return mix(x) % 1000003 + x;
}

static void *work(void *argument)
{
    unsigned long *value = argument, x = 1;
    for (unsigned long calls = *value; calls >= 2; calls -= 2)
        x = step(x);
    *value = x;
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned long calls = 1000 * strtoul(argc > 1 ? argv[1] : "1", NULL, 10), values[MOST_THREADS];
    unsigned long count = argc > 2 ? strtoul(argv[2], NULL, 10) : 4;
    pthread_t threads[MOST_THREADS];
    if (count > MOST_THREADS)
        return 2;
    for (unsigned long i = 0; i < count; i++) {
        values[i] = calls / count;
        if (pthread_create(&threads[i], NULL, work, &values[i]) != 0)
            return 1;
    }
    for (unsigned long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        printf("%lu\n", values[i]);
    }
    return 0;
}
