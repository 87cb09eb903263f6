// Threads that share code, come and go, hide from signals or end early.
#include "workload.h"

#include <dirent.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <threads.h>

static sem_t ready;

HELPER pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, &ready) == 0);
    return thread;
}

HELPER void *join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

DISTINCT static void in_main(void)
{
    WORK(100);
}

DISTINCT static void in_thread(void)
{
    WORK(200);
}

DISTINCT static void tick(void)
{
    EFFECT();
}

DISTINCT static void *ticker(void *token)
{
    for (int i = 0; i < 1000000; i++)
        tick();
    return token;
}

DISTINCT static void contending(void)
{
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start(ticker);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        CHECK(join(threads[i]) == &ready);
}

DISTINCT static void *named_worker(void *token)
{
    CHECK(pthread_setname_np(pthread_self(), "labourer") == 0);
    in_thread();
    return token;
}

DISTINCT static void side_by_side(void)
{
    pthread_t thread = start(named_worker);
    in_main();
    join(thread);
}

DISTINCT static void *short_job(void *token)
{
    WORK(0.2);
    return token;
}

HELPER long count_descriptors(void)
{
    long count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

// 0 if the kernel has no such file.
HELPER long count_lines(const char *path)
{
    long count = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    for (int byte; (byte = fgetc(file)) != EOF;)
        count += byte == '\n';
    fclose(file);
    return count;
}

HELPER long mapped_kib(void)
{
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%ld", &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

HELPER void print_resources(void)
{
    printf("%ld %ld %ld %ld\n", count_descriptors(), count_lines("/proc/self/timers"),
           count_lines("/proc/self/maps"), mapped_kib());
}

DISTINCT static void thousands(void)
{
    for (int i = 1; i <= 2000; i++) {
        join(start(short_job));
        if (i == 500 || i == 2000)
            print_resources();
    }
    in_main();
}

DISTINCT static void *deaf_worker(void *token)
{
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGURG));
    sigfillset(&mask);
    CHECK(pthread_sigmask(SIG_SETMASK, &mask, NULL) == 0);
    in_thread();
    return token;
}

DISTINCT static void blocking_all(void)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    join(start(deaf_worker));
    in_main();
}

DISTINCT static void clean_up(void *unused)
{
    (void)unused;
    WORK(50);
}

DISTINCT static void *leaver(void *token)
{
    pthread_key_t key;
    CHECK(pthread_key_create(&key, clean_up) == 0 && pthread_setspecific(key, token) == 0);
    in_thread();
    pthread_exit(token);
}

DISTINCT static void exiting(void)
{
    CHECK(join(start(leaver)) == &ready);
    in_main();
}

DISTINCT static void *waiter(void *token)
{
    pthread_cleanup_push(clean_up, NULL);
    in_thread();
    sem_post(&ready);
    for (;;)
        pause();
    pthread_cleanup_pop(0);
    return token;
}

DISTINCT static pthread_t start_waiter(void)
{
    sem_init(&ready, 0, 0);
    pthread_t thread = start(waiter);
    CHECK(sem_wait(&ready) == 0);
    in_main();
    return thread;
}

DISTINCT static void cancelled(void)
{
    pthread_t thread = start_waiter();
    CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
}

DISTINCT static void *spinner(void *token)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        tick();
    return token;
}

DISTINCT static void cancelled_anywhere(void)
{
    for (int i = 0; i < 100; i++) {
        pthread_t thread = start(spinner);
        usleep(500);
        CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
    }
    in_main();
}

DISTINCT static void still_running(void)
{
    start_waiter();
    start(spinner);
}

DISTINCT static int c11_worker(void *unused)
{
    (void)unused;
    in_thread();
    return -42;
}

DISTINCT static void c11(void)
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, c11_worker, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -42);
    in_main();
}

DISTINCT static void notified(union sigval unused)
{
    (void)unused;
    in_thread();
    sem_post(&ready);
}

// libc starts this thread by itself, past any wrapper of pthread_create.
DISTINCT static void started_by_libc(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified};
    sem_init(&ready, 0, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    CHECK(sem_wait(&ready) == 0);
    in_main();
}

MAIN(SCENARIO(contending), SCENARIO(side_by_side), SCENARIO(thousands), SCENARIO(blocking_all),
     SCENARIO(exiting), SCENARIO(cancelled), SCENARIO(cancelled_anywhere), SCENARIO(still_running),
     SCENARIO(c11), SCENARIO(started_by_libc))
