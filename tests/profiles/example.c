// The program that wrote the profiles in this folder.
#include <hprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void step(void)
{
    for (volatile int i = 0; i < 20000; i++)
        continue;
}

static void *worker(void *unused)
{
    for (int i = 0; i < 300; i++)
        step();
    return unused;
}

static void touch(void)
{
    enum { SIZE = 4 << 20 };
    free(memset(calloc(1, SIZE), 1, SIZE));
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    hprof_region_begin("pages");
    touch();
    hprof_region_end();
    if (fork() == 0) {
        worker(NULL);
        return 0;
    }
    wait(NULL);
    usleep(20000);
    return 3;
}
