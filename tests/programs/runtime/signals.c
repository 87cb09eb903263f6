// The program's own signals, masks and handlers, in the ways that go around libc's usual functions.
// Every scenario also passes without a profiler.
#include "workload.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <ucontext.h>

static volatile sig_atomic_t handled;
static sem_t arrived;

HELPER void count(int number)
{
    (void)number;
    handled++;
    sem_post(&arrived);
}

HELPER void mask_all(int how)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(how, &all, NULL) == 0);
}

HELPER bool is_blocked(int number)
{
    sigset_t now;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &now) == 0);
    return sigismember(&now, number);
}

DISTINCT static void work(void)
{
    WORK(200);
}

// The signal is blocked, and then is not, however the mask came to be so.
HELPER void expect_waiting_until(void (*unblock)(void))
{
    handled = 0;
    raise(SIGURG);
    CHECK(is_blocked(SIGURG) && !handled);
    unblock();
}

static sigjmp_buf start;
static ucontext_t context;

HELPER void jump_back(void)
{
    siglongjmp(start, 1);
}

HELPER void switch_back(void)
{
    setcontext(&context);
}

HELPER void set_raw_mask(unsigned long mask)
{
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask) == 0);
}

HELPER void unblock_raw(void)
{
    set_raw_mask(0);
}

DISTINCT static void masks_come_back(void)
{
    static volatile bool has_switched;
    signal(SIGURG, count);
    if (!sigsetjmp(start, 1)) {
        mask_all(SIG_BLOCK);
        expect_waiting_until(jump_back);
    }
    CHECK(handled == 1 && !is_blocked(SIGURG));
    getcontext(&context);
    if (!has_switched) {
        has_switched = true;
        mask_all(SIG_BLOCK);
        expect_waiting_until(switch_back);
    }
    CHECK(handled == 1 && !is_blocked(SIGURG));
    set_raw_mask(~0UL);
    expect_waiting_until(unblock_raw);
    CHECK(handled == 1 && !is_blocked(SIGURG));
    work();
}

// Without a handler the runtime keeps its signal, and hides it from the mask.
DISTINCT static void hidden_mask_comes_back(void)
{
    if (!sigsetjmp(start, 1)) {
        mask_all(SIG_BLOCK);
        CHECK(is_blocked(SIGURG));
        jump_back();
    }
    CHECK(!is_blocked(SIGURG));
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        mask_all(SIG_BLOCK); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(0);
    }
    CHECK(status_of(child) == 0 && !is_blocked(SIGURG));
    mask_all(SIG_BLOCK);
    work();
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGURG);
    CHECK(sigtimedwait(&only, NULL, &(struct timespec){0, 0}) == -1 && errno == EAGAIN);
    kill(getpid(), SIGURG);
    siginfo_t info;
    CHECK(sigtimedwait(&only, &info, &(struct timespec){5, 0}) == SIGURG && info.si_pid == getpid());
}

DISTINCT static void mask_is_older_than_the_handler(void)
{
    mask_all(SIG_BLOCK);
    if (!sigsetjmp(start, 1)) {
        signal(SIGURG, count);
        jump_back();
    }
    CHECK(is_blocked(SIGURG) && raise(SIGURG) == 0 && !handled);
    work();
    mask_all(SIG_UNBLOCK);
    CHECK(handled == 1);
}

// As programs do around a temporary file.
DISTINCT static void blocks_those_that_kill(void)
{
    const int numbers[] = {SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGIO, SIGPROF, SIGXCPU, SIGXFSZ};
    sigset_t killers, before;
    sigemptyset(&killers);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&killers, numbers[i]);
    for (int round = 0; round < 100; round++)
        CHECK(sigprocmask(SIG_BLOCK, &killers, &before) == 0 && sigprocmask(SIG_SETMASK, &before, NULL) == 0);
    work();
}

HELPER void *spin(void *stop)
{
    while (!*(volatile bool *)stop)
        continue;
    return NULL;
}

HELPER void expect_arrival(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 20;
    while (sem_timedwait(&arrived, &deadline) != 0)
        CHECK(errno == EINTR);
}

// As a language's runtime does. The last of them is the one that the profiler must then share.
DISTINCT static void catches_everything(void)
{
    for (int number = 1; number < NSIG; number++)
        if (number != SIGCHLD && number != SIGWINCH)
            signal(number, count);
    static volatile bool stop;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, spin, (void *)&stop) == 0);
    const int numbers[] = {SIGURG, SIGSTKFLT, 61};
    int sent = 0;
    for (time_t end = time(NULL) + 2; sent < 3000 && time(NULL) < end; sent++) {
        pthread_kill(thread, numbers[sent % 3]);
        expect_arrival();
    }
    stop = true;
    CHECK(pthread_join(thread, NULL) == 0 && handled == sent);
    work();
}

static sem_t ready;

HELPER void *await_signal(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sem_post(&ready);
    sigsuspend(&none);
    CHECK(handled == 1 && is_blocked(SIGURG));
    return unused;
}

// The sleeper has not been sampled since the handler was set, so it has not left the signal.
DISTINCT static void handler_comes_after_the_threads(void)
{
    pthread_t thread;
    mask_all(SIG_BLOCK);
    CHECK(pthread_create(&thread, NULL, await_signal, NULL) == 0);
    sem_wait(&ready);
    usleep(50000);
    signal(SIGURG, count);
    kill(getpid(), SIGURG);
    CHECK(pthread_join(thread, NULL) == 0);
    work();
}

DISTINCT static void has_blocked_signal(void)
{
    CHECK(is_blocked(SIGURG) && is_blocked(SIGSTKFLT));
}

DISTINCT static void spawn_inherits_the_mask(void)
{
    pid_t child;
    mask_all(SIG_BLOCK);
    char *words[] = {arguments[0], "has_blocked_signal", NULL};
    CHECK(posix_spawn(&child, words[0], NULL, NULL, words, environ) == 0 && status_of(child) == 0);
    work();
}

// NOLINTNEXTLINE(misc-no-recursion)
HELPER int descend(int depth)
{
    volatile char frame[1024];
    frame[0] = frame[sizeof frame - 1] = 0;
    if (!depth)
        work();
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static char *volatile handler_frame;

HELPER void use_much_stack(int number)
{
    handler_frame = __builtin_frame_address(0);
    handled += descend(512) + (number == SIGUSR1);
}

// SA_ONSTACK means nothing to a thread without a signal stack.
DISTINCT static void handler_stays_on_the_stack(void)
{
    struct sigaction action = {.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0 && handled == 1);
    char *here = __builtin_frame_address(0);
    CHECK(handler_frame < here && here - handler_frame < 32 << 10);
}

// For the first process of a pid namespace, which only its own faults can kill.
DISTINCT static void outlives_fatal_signals(void)
{
    CHECK(getpid() == 1);
    signal(SIGUSR1, count);
    CHECK(kill(1, SIGTERM) == 0 && kill(1, SIGSEGV) == 0 && raise(SIGUSR1) == 0 && handled == 1);
    work();
}

MAIN(SCENARIO(masks_come_back), SCENARIO(hidden_mask_comes_back), SCENARIO(catches_everything),
     SCENARIO(handler_comes_after_the_threads), SCENARIO(has_blocked_signal),
     SCENARIO(spawn_inherits_the_mask), SCENARIO(handler_stays_on_the_stack),
     SCENARIO(outlives_fatal_signals), SCENARIO(mask_is_older_than_the_handler),
     SCENARIO(blocks_those_that_kill))
