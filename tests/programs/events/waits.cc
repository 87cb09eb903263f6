// Ways to wait. Each function records how long it was held up.
#include "../runtime/workload.h"

#include <alloca.h>
#include <chrono>
#include <mutex>
#include <poll.h>
#include <sys/epoll.h>
#include <thread>

// A clock that stands still while the thread is on a CPU or in the queue for one.
HELPER double blocked_seconds()
{
    char text[100] = "", *rest;
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0);
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    close(fd);
    double running_ns = strtod(text, &rest), queued_ns = strtod(rest, NULL);
    return (double)now.tv_sec + ((double)now.tv_nsec - running_ns - queued_ns) / 1e9;
}

#define TIMED(...)                                              \
    do {                                                        \
        double since_ = blocked_seconds();                      \
        __VA_ARGS__;                                            \
        stopwatch_record(__func__, blocked_seconds() - since_); \
    } while (0)

DISTINCT void busy()
{
    WORK(20);
}

DISTINCT void rest()
{
    TIMED(CHECK(usleep(80000) == 0));
}

DISTINCT void duty()
{
    for (int i = atoi(arguments[2]); i--;) {
        busy();
        rest();
    }
}

DISTINCT void read_line(FILE *stream)
{
    char line[200];
    TIMED(CHECK(fgets(line, sizeof line, stream)));
}

DISTINCT void take_lock(std::mutex &lock)
{
    TIMED(std::lock_guard<std::mutex> guard(lock));
}

DISTINCT void doze()
{
    TIMED(std::this_thread::sleep_for(std::chrono::milliseconds(200)));
}

DISTINCT void leave_frames(int depth)
{
    if (depth)
        leave_frames(depth - 1);
    EFFECT();
}

// Its frame has no fixed size, and is full of the frame records of earlier calls.
DISTINCT void poll_above_old_frames(size_t size)
{
    void *room = alloca(size);
    HIDE(room);
    TIMED(CHECK(poll(NULL, 0, 200) == 0));
}

DISTINCT void helper(std::mutex &lock, int fd)
{
    doze();
    CHECK(write(fd, "line\n", 5) == 5);
    take_lock(lock);
}

DISTINCT void several()
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    std::mutex lock;
    lock.lock();
    std::thread other(helper, std::ref(lock), ends[1]);
    read_line(fdopen(ends[0], "r"));
    leave_frames(100);
    poll_above_old_frames(2000);
    lock.unlock();
    other.join();
}

DISTINCT void in_child()
{
    pid_t child = fork();
    if (child == 0) {
        doze();
        exit(0);
    }
    TIMED(CHECK(status_of(child) == 0));
}

// A signal would make these fail, whatever SA_RESTART says. Threads and their stacks come and go meanwhile.
DISTINCT void many_short_waits()
{
    int set = epoll_create1(0);
    for (int i = 0; i < 100; i++)
        std::thread([set] {
            epoll_event event;
            timespec pause = {0, 200000};
            SPIN(200000);
            CHECK(epoll_wait(set, &event, 1, 1) == 0 && nanosleep(&pause, NULL) == 0);
        }).join();
}

#ifdef _OPENMP
DISTINCT void uneven_team()
{
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        doze();
#pragma omp barrier
        EFFECT();
    }
}
#else
#define uneven_team several
#endif

MAIN(SCENARIO(duty), SCENARIO(several), SCENARIO(in_child), SCENARIO(many_short_waits), SCENARIO(uneven_team))
