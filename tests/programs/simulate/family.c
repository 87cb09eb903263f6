// Works before and after a thread, a fork and an exec. `work` is called 7 times, for 127,000 stores in all.
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void work(int thousands)
{
    for (int i = 0; i < 1000 * thousands; i++)
        sink = i;
}

static void *helper(void *unused)
{
    work(2);
    sink = 0;
    return unused;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        work(32);
        if (!fork()) {
            work(64);
            _exit(0);
        }
        wait(NULL);
        int status = 1;
        return scanf("%d", &status) == 1 ? status : 1;
    }
    pthread_t thread;
    work(1);
    pthread_create(&thread, NULL, helper, NULL);
    pthread_join(thread, NULL);
    if (!fork()) {
        work(4);
        _exit(0);
    }
    wait(NULL);
    work(8);
    puts("first");
    fflush(stdout);
    work(16);
    execl(argv[0], argv[0], "again", (char *)NULL);
    return 1;
}
