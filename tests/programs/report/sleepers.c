// Eight threads nap briefly at one place, and together wait longer than the one that naps longest.
#include <pthread.h>
#include <unistd.h>

enum { CROWD = 8 };

static void *crowd(void *unused)
{
    usleep(100000);
    return unused;
}

int main(void)
{
    pthread_t threads[CROWD];
    for (int i = 0; i < CROWD; i++)
        pthread_create(&threads[i], NULL, crowd, NULL);
    usleep(250000);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
}
