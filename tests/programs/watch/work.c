// Workloads to count and to attach to. Those that run until they are killed first print "ready".
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define INSIDE static inline __attribute__((always_inline))
#define NO_TAIL_CALL() __asm__ volatile("")

static volatile unsigned long sink;

INSIDE double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

INSIDE void spin(unsigned long steps)
{
    for (unsigned long i = 0; i < steps; i++)
        sink += i;
}

// By the clock, since two copies of one loop need not run equally fast.
#define SPIN_FOR(ms)                                    \
    for (double end = cpu_ms() + (ms); cpu_ms() < end;) \
    spin(20000)

APART static void compute(double ms)
{
    SPIN_FOR(ms);
}

APART static void touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

APART static void heavy(void)
{
    SPIN_FOR(0.87);
}

APART static void light(void)
{
    SPIN_FOR(0.29);
}

APART static void both(void)
{
    heavy();
    light();
    NO_TAIL_CALL();
}

APART static void descend(long depth)
{
    volatile char frame[1000];
    frame[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        both();
    sink += frame[0];
}

APART static void handler(int number)
{
    compute(number);
    NO_TAIL_CALL();
}

APART static void read_zeros(void)
{
    static char block[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    sink += (unsigned long)read(fd, block, sizeof block);
    close(fd);
}

static void *toucher(void *pages)
{
    char name[16];
    snprintf(name, sizeof name, "touch-%zu", (size_t)pages);
    pthread_setname_np(pthread_self(), name);
    touch((size_t)pages);
    return NULL;
}

static void *spinner(void *unused)
{
    pthread_setname_np(pthread_self(), "spinner");
    printf("%d\n", gettid());
    for (;;)
        light();
    return unused;
}

static void *latecomer(void *unused)
{
    pthread_setname_np(pthread_self(), "latecomer");
    compute(60);
    return unused;
}

static void *sleeper(void *unused)
{
    pause();
    return unused;
}

static void run_thread(void *(*routine)(void *), size_t argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, (void *)argument);
    pthread_join(thread, NULL);
}

// Busy for 20 ms of every 100.
static void pulse(void)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (;;) {
        compute(20);
        due.tv_nsec += 100000000;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
}

// After a line of input: a new thread, a new library, a child and a new program.
static void change(const char *program, const char *library)
{
    getchar();
    run_thread(latecomer, 0);
    ((void (*)(void))dlsym(dlopen(library, RTLD_NOW), "plugin_work"))();
    if (fork() == 0) {
        while (cpu_ms() < 60)
            heavy();
        _exit(0);
    }
    wait(NULL);
    execl(program, program, "pages", "1", "60", (char *)NULL);
}

// After a line of input: many short threads. Prints the faults that they took.
static void churn(long threads)
{
    struct rusage before, after;
    getchar();
    getrusage(RUSAGE_SELF, &before);
    for (long i = 0; i < threads; i++)
        run_thread(toucher, 100);
    getrusage(RUSAGE_SELF, &after);
    printf("%ld\n", after.ru_minflt - before.ru_minflt);
    pause();
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (strcmp(mode, "pages") == 0) {
        touch((size_t)number);
        compute(strtod(argv[3], NULL));
        printf("%f\n", cpu_ms());
        return 0;
    }
    if (strcmp(mode, "threads") == 0) {
        run_thread(toucher, 1000);
        run_thread(toucher, 3000);
        return 0;
    }
    pthread_t thread;
    signal(SIGUSR1, handler);
    for (long i = 0; strcmp(mode, "crowd") == 0 && i < number; i++)
        pthread_create(&thread, NULL, sleeper, NULL);
    puts("ready");
    if (strcmp(mode, "pair") == 0 || strcmp(mode, "crowd") == 0)
        pthread_create(&thread, NULL, spinner, NULL);
    if (strcmp(mode, "crowd") == 0)
        pthread_exit(NULL);
    if (strcmp(mode, "pulse") == 0)
        pulse();
    if (strcmp(mode, "change") == 0)
        change(argv[0], argv[2]);
    if (strcmp(mode, "churn") == 0)
        churn(number);
    if (strcmp(mode, "await") == 0) {
        getchar();
        run_thread(toucher, (size_t)number);
        compute(50);
        touch((size_t)number);
        puts("done");
        return getchar() == EOF;
    }
    for (;;) {
        if (strcmp(mode, "kernel") == 0)
            read_zeros();
        else if (strcmp(mode, "signal") == 0)
            raise(SIGUSR1);
        else
            descend(number);
    }
}
