// Four workers, of which one waits for a mutex. Computing, waiting and page faults each have their own
// function.
#include "burn.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORKERS = 4, PAGES = 3000, PAGE_SIZE = 4096 };

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

static void compute(void)
{
    BURN(25);
}

static void wait_for_ledger(void)
{
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
}

static void touch(void)
{
    volatile char *pages = malloc((size_t)PAGES * PAGE_SIZE);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * PAGE_SIZE] = 1;
    free((void *)pages);
}

static void *worker(void *waits)
{
    if (waits)
        wait_for_ledger();
    compute();
    return NULL;
}

int main(void)
{
    pthread_t threads[WORKERS];
    pthread_mutex_lock(&ledger);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, worker, i == 0 ? &ledger : NULL);
    touch();
    usleep(400000);
    pthread_mutex_unlock(&ledger);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
