// Usage: allocate THREADS LIVE ALLOCATIONS.
// Each thread makes so many small allocations, and keeps the last LIVE of them.
#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 64 };

static size_t live, allocations;

static void *allocate(void *unused)
{
    void **blocks = calloc(live, sizeof *blocks);
    for (size_t i = 0; blocks && i < allocations; i++) {
        free(blocks[i % live]);
        blocks[i % live] = malloc(16 + i % live % 64);
    }
    for (size_t i = 0; blocks && i < live; i++)
        free(blocks[i]);
    free(blocks);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    size_t count = strtoul(argv[1], NULL, 10);
    live = strtoul(argv[2], NULL, 10);
    allocations = strtoul(argv[3], NULL, 10);
    pthread_t threads[MOST_THREADS];
    if (count > MOST_THREADS || !live)
        return 2;
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, allocate, NULL) != 0)
            return 1;
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
