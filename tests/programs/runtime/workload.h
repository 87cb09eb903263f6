// workload.h: what the runtime's test programs share: work that clocks itself, checks, and scenarios.
// Valid as C and as C++. Its helpers have no hooks, so they add nothing to the counts.
#pragma once
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// A function that stays one: not inlined, cloned or merged with its twin.
#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif
#define HELPER __attribute__((no_instrument_function, noinline, unused)) static
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
// Keeps the compiler from dropping an empty function, or knowing a value.
#define EFFECT() __asm__ volatile("" ::: "memory")
#define HIDE(value) __asm__ volatile("" : "+r"(value))

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

HELPER __attribute__((noreturn)) void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    _exit(70);
}

HELPER double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Appends a record to the file $STOPWATCH. Keeps no descriptor, needs little stack, may be called in a
// signal handler and is no cancellation point.
HELPER void stopwatch_record(const char *function, double seconds)
{
    struct {
        double seconds;
        char function[40];
    } record = {seconds, ""};
    const char *path = getenv("STOPWATCH");
    if (!path)
        return;
    strncpy(record.function, function, sizeof record.function - 1);
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND);
    CHECK(fd >= 0 && syscall(SYS_write, fd, &record, sizeof record) == sizeof record);
    syscall(SYS_close, fd);
}

#define SPIN(turns)                                \
    for (long turn_ = 0; turn_ < (turns); turn_++) \
    HIDE(turn_)

// A test that needs more samples lengthens all work by the factor $WORK_SCALE.
HELPER double work_scale(void)
{
    const char *factor = getenv("WORK_SCALE");
    return factor ? (double)strtol(factor, NULL, 10) : 1;
}

// Repeats a statement for `ms` of the thread's CPU time, and records the time under the function's name.
#define REPEAT_FOR(ms, ...)                                                          \
    do {                                                                             \
        double goal_ = work_scale() * (ms) / 1e3, start_ = thread_seconds(), spent_; \
        do {                                                                         \
            __VA_ARGS__;                                                             \
        } while ((spent_ = thread_seconds() - start_) < goal_);                      \
        stopwatch_record(__func__, spent_);                                          \
    } while (0)

#define WORK(ms) REPEAT_FOR(ms, SPIN(100000))

// Returns the child's exit status, or minus the signal that ended it.
HELPER int status_of(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

// A program with several scenarios runs the function that its first argument names.
struct scenario {
    const char *name;
    void (*run)(void);
};

// clang-format off
#define SCENARIO(function) {#function, function}
// clang-format on

static char **arguments __attribute__((unused));

#define MAIN(...)                                                    \
    int main(int argc, char **argv)                                  \
    {                                                                \
        static const struct scenario scenarios[] = {__VA_ARGS__};    \
        arguments = argv;                                            \
        for (size_t i = 0; argc > 1 && i < COUNT_OF(scenarios); i++) \
            if (strcmp(argv[1], scenarios[i].name) == 0) {           \
                scenarios[i].run();                                  \
                return 0;                                            \
            }                                                        \
        check_failed(__FILE__, __LINE__, "the scenario exists");     \
    }
