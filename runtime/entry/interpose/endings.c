// The ways out of a program that run no exit handler.
#include "base/sys.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/lifetime.h"
#include "runtime/entry/run.h"
#include "runtime/entry/signals/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>

static _Noreturn void leave(int status)
{
    process_end(GMON_EXITED, status & 0xff, NULL);
    for (;;)
        SYS(exit_group, status);
}

WRAPPER void _exit(int status)
{
    leave(status);
}

WRAPPER void _Exit(int status)
{
    leave(status);
}

// Returns what after_failed_exec needs.
static int before_exec(void)
{
    if (!process.started)
        return 0;
    process_end(GMON_EXECUTED, 0, NULL);
    return signals_before_exec();
}

static int after_failed_exec(int shown, int result)
{
    if (process.started) {
        signals_after_failed_exec(shown);
        process_lives_on();
    }
    return result;
}

// A shell tries each folder of its path in turn, and a save for each would add up.
static int execute(const char *path, char *const *arguments, char *const *environment)
{
    if (SYS(faccessat, AT_FDCWD, path, F_OK) == -ENOENT)
        return real_functions()->execve(path, arguments, environment);
    char *room[run_room_needed(path, environment)];
    environment = run_add_to(environment, room, sizeof room / sizeof *room);
    int shown = before_exec();
    return after_failed_exec(shown, real_functions()->execve(path, arguments, environment));
}

static int search_and_execute(const char *name, char *const *arguments, char *const *environment)
{
    char *room[run_room_needed(name, environment)];
    environment = run_add_to(environment, room, sizeof room / sizeof *room);
    int shown = before_exec();
    return after_failed_exec(shown, real_functions()->execvpe(name, arguments, environment));
}

static int execute_at(int fd, const char *path, char *const *arguments, char *const *environment, int flags)
{
    int shown = before_exec();
    errno = (int)-SYS(execveat, fd, path, arguments, environment, flags);
    return after_failed_exec(shown, -1);
}

static int execute_list(__typeof__(execute) *how, const char *path, const char *first, va_list rest,
                        bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *next = first; next; next = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return how(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

WRAPPER int execve(const char *path, char *const arguments[], char *const environment[])
{
    return execute(path, arguments, environment);
}

WRAPPER int execv(const char *path, char *const arguments[])
{
    return execute(path, arguments, environ);
}

WRAPPER int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return search_and_execute(name, arguments, environment);
}

WRAPPER int execvp(const char *name, char *const arguments[])
{
    return search_and_execute(name, arguments, environ);
}

// Declared by glibc 2.34 and later only.
int execveat(int fd, const char *path, char *const arguments[], char *const environment[], int flags);

WRAPPER int execveat(int fd, const char *path, char *const arguments[], char *const environment[], int flags)
{
    return execute_at(fd, path, arguments, environment, flags);
}

WRAPPER int fexecve(int fd, char *const arguments[], char *const environment[])
{
    return execute_at(fd, "", arguments, environment, AT_EMPTY_PATH);
}

#define EXECUTE_LIST(name, how, has_environment)                            \
    WRAPPER int name(const char *path, const char *first, ...)              \
    {                                                                       \
        va_list rest;                                                       \
        va_start(rest, first);                                              \
        int result = execute_list(how, path, first, rest, has_environment); \
        va_end(rest);                                                       \
        return result;                                                      \
    }

EXECUTE_LIST(execl, execute, false)
EXECUTE_LIST(execle, execute, true)
EXECUTE_LIST(execlp, search_and_execute, false)
