// Usage: posix MODE THREADS. Each mode but "even" loses time for one reason; see test_parallel.py.
#include "work.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, stats_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_spinlock_t row_lock;
static long stats, threads;

KEEP void update_table(void)
{
    pthread_mutex_lock(&table_lock);
    WORK(COST);
    pthread_mutex_unlock(&table_lock);
}

KEEP void update_row(void)
{
    pthread_spin_lock(&row_lock);
    WORK(COST);
    pthread_spin_unlock(&row_lock);
}

KEEP void count_item(void)
{
    pthread_mutex_lock(&stats_lock);
    stats++;
    pthread_mutex_unlock(&stats_lock);
}

KEEP void load_input(void)
{
    usleep(300000);
    __asm__ volatile("");
}

static void *worker(void *argument)
{
    long id = (long)argument;
    for (long left = items_of(id, threads); left > 0; left--) {
        if (is("lock")) {
            update_table();
        } else if (is("spinlock")) {
            update_row();
        } else if (is("spin")) {
            spin_lock();
            shade_rows(1);
            atomic_flag_clear(&busy);
        } else if (is("sharing")) {
            tally(id);
        } else {
            shade_rows(1);
        }
        count_item();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t ids[MOST_THREADS];
    if (argc != 3 || (threads = atol(argv[2])) < 1 || threads > MOST_THREADS)
        return 2;
    mode = argv[1];
    pthread_spin_init(&row_lock, PTHREAD_PROCESS_PRIVATE);
    if (is("serial"))
        prepare(ITEMS);
    if (is("input"))
        load_input();
    for (long id = 0; id < threads; id++)
        pthread_create(&ids[id], NULL, worker, (void *)id);
    for (long id = 0; id < threads; id++)
        pthread_join(ids[id], NULL);
}
