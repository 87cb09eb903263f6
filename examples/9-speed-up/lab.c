// Counts the divisors of each number up to LIMIT, and prints how many numbers have each count.
// Usage: lab [THREADS]
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMIT = 24000, MOST_DIVISORS = 100, MOST_THREADS = 64 };

static int threads = 4;
static int tallies[MOST_DIVISORS + 1];
static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;

static int count_divisors(int number)
{
    int count = 1;
    for (int divisor = 1; divisor <= number / 2; divisor++)
        count += number % divisor == 0;
    return count;
}

static void classify(int number)
{
    pthread_mutex_lock(&tally_lock);
    tallies[count_divisors(number)]++;
    pthread_mutex_unlock(&tally_lock);
}

static void *classify_share(void *argument)
{
    int id = *(int *)argument;
    for (int number = id * LIMIT / threads + 1; number <= (id + 1) * LIMIT / threads; number++)
        classify(number);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t handles[MOST_THREADS];
    int ids[MOST_THREADS];
    if (argc > 1)
        threads = atoi(argv[1]);
    if (threads < 1 || threads > MOST_THREADS)
        return 2;
    for (int id = 0; id < threads; id++) {
        ids[id] = id;
        pthread_create(&handles[id], NULL, classify_share, &ids[id]);
    }
    for (int id = 0; id < threads; id++)
        pthread_join(handles[id], NULL);
    for (int count = 1; count <= MOST_DIVISORS; count++)
        if (tallies[count])
            printf("%3d divisors: %d\n", count, tallies[count]);
    return 0;
}
