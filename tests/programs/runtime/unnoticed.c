// Each scenario checks something that a careless profiler would change.
#include "workload.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>

DISTINCT static void before(void)
{
    WORK(100);
}

DISTINCT static void after(void)
{
    WORK(150);
}

// SA_RESTART restarts none of these.
DISTINCT static void waits(void)
{
    const struct timespec moment = {0, 20000};
    struct epoll_event event;
    int epoll = epoll_create1(0);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    for (int i = 0; i < 500; i++) {
        SPIN(200000);
        CHECK(nanosleep(&moment, NULL) == 0);
        CHECK(ppoll(NULL, 0, &moment, &none) == 0);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 20}) == 0);
        CHECK(sigtimedwait(&all, NULL, &moment) == -1 && errno == EAGAIN);
        CHECK(epoll_wait(epoll, &event, 1, i % 50 == 0) == 0);
    }
    after();
}

DISTINCT static void expect_errno(int value)
{
    CHECK(*(volatile int *)&errno == value);
}

DISTINCT static void keeps_errno(void)
{
    expect_errno(0);
    errno = EDOM;
    REPEAT_FOR(150, SPIN(100000); expect_errno(EDOM));
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    SPIN(200);
    return 0;
}

DISTINCT static void take_each_lock(void)
{
    for (size_t size = 2000; size < 20000; size += 100) {
        void *block = malloc(size);
        HIDE(block);
        dl_iterate_phdr(visit_module, NULL);
        free(block);
    }
    void *library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(library && dlclose(library) == 0);
}

DISTINCT static void *take_locks(void *unused)
{
    REPEAT_FOR(100, take_each_lock());
    return unused;
}

DISTINCT static void locks(void)
{
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, take_locks, NULL) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

// The test checks that the file is still as it was when the program has ended.
DISTINCT static void descriptors(void)
{
    before();
    CHECK(dup(STDIN_FILENO) == 3);
    closefrom(0);
    for (int fd = 0; fd < 64; fd++)
        CHECK(open("precious", O_RDWR) == fd);
    after();
    for (int fd = 0; fd < 64; fd++)
        CHECK(lseek(fd, 0, SEEK_CUR) == 0);
}

static volatile sig_atomic_t received;

static void count_signal(int number)
{
    (void)number;
    received++;
}

DISTINCT static void own_sigprof(void)
{
    CHECK(signal(SIGPROF, count_signal) == SIG_DFL);
    before();
    CHECK(received == 0);
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL) == 0);
    after();
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL) == 0);
    CHECK(received >= 1 && received <= 15);
}

DISTINCT static void own_sigurg(void)
{
    struct sigaction seen;
    CHECK(signal(SIGURG, count_signal) == SIG_DFL);
    before();
    CHECK(received == 0);
    CHECK(raise(SIGURG) == 0 && kill(getpid(), SIGURG) == 0 && received == 2);
    CHECK(sigaction(SIGURG, NULL, &seen) == 0 && seen.sa_handler == count_signal);
    CHECK(signal(SIGURG, SIG_IGN) == count_signal);
    after();
    CHECK(raise(SIGURG) == 0 && received == 2);
}

DISTINCT static void blocked_sigurg(void)
{
    sigset_t urgent;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    signal(SIGURG, count_signal);
    CHECK(sigprocmask(SIG_BLOCK, &urgent, NULL) == 0);
    before();
    CHECK(raise(SIGURG) == 0 && received == 0);
    CHECK(sigprocmask(SIG_UNBLOCK, &urgent, NULL) == 0 && received == 1);
    after();
}

DISTINCT static void resets_signals(void)
{
    stack_t alternate;
    before();
    CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags == SS_DISABLE);
    for (int number = 1; number <= SIGSYS; number++)
        if (number != SIGKILL && number != SIGSTOP) {
            struct sigaction old;
            CHECK(sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &old) == 0);
            CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
        }
    after();
    CHECK(wait(NULL) == -1 && errno == ECHILD);
}

DISTINCT static void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &low, &size) == 0);
    // Leaves room for the kernel's signal frame and little else.
    size_t left = (size_t)((char *)__builtin_frame_address(0) - (char *)low);
    volatile char filler[left - (size_t)sysconf(_SC_MINSIGSTKSZ) - 1536];
    filler[0] = 1;
    after();
    CHECK(filler[0] == 1);
    return unused;
}

DISTINCT static void small_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    before();
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + sysconf(_SC_MINSIGSTKSZ)) == 0);
    CHECK(pthread_create(&thread, &attributes, fill_stack, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

DISTINCT static void on_alternate_stack(int number)
{
    stack_t now;
    CHECK(number == SIGUSR1 && sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK);
    after();
}

DISTINCT static void alternate_stack(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = 2 * (size_t)sysconf(_SC_MINSIGSTKSZ) + 1536;
    char *guard = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(guard != MAP_FAILED && mprotect(guard, page, PROT_NONE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = guard + page, .ss_size = size}, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_alternate_stack, .sa_flags = SA_ONSTACK},
                    NULL) == 0);
    before();
    raise(SIGUSR1);
}

MAIN(SCENARIO(waits), SCENARIO(keeps_errno), SCENARIO(locks), SCENARIO(descriptors), SCENARIO(own_sigprof),
     SCENARIO(own_sigurg), SCENARIO(blocked_sigurg), SCENARIO(resets_signals), SCENARIO(small_stack),
     SCENARIO(alternate_stack))
