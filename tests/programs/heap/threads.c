// Four threads hold a million bytes each at a barrier, and free each other's blocks. Then so many short
// threads come and go as the argument says.
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, BLOCKS = 10000, SIZE = 100 };
static void *volatile blocks[THREADS][BLOCKS];
static pthread_barrier_t barrier;

static void *hold(void *argument)
{
    size_t self = (size_t)argument;
    for (int round = 1; round <= 3; round++) {
        int count = round == 2 ? BLOCKS : BLOCKS / 2;
        for (int i = 0; i < count; i++)
            blocks[self][i] = malloc(SIZE);
        pthread_barrier_wait(&barrier);
        for (int i = 0; i < count; i++)
            free(blocks[(self + 1) % THREADS][i]);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void *brief(void *unused)
{
    blocks[0][0] = malloc(1);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, hold, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        pthread_create(threads, NULL, brief, NULL);
        pthread_join(threads[0], NULL);
    }
    return 0;
}
