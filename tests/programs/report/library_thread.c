// A signal ends the program in a thread that runs nothing but library code.
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

int main(void)
{
    pthread_t thread;
    for (volatile int i = 0; i < 20000000; i++)
        continue;
    pthread_create(&thread, NULL, (void *(*)(void *))(void (*)(void))pause, NULL);
    usleep(100000);
    // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): it is meant to end the process.
    pthread_kill(thread, SIGTERM);
    pthread_join(thread, NULL);
}
