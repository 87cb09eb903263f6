// Usage: locks KIND. Two threads contend for one kind of lock. Nearly all the time that it is held is in
// `hold`, and about as much is spent in `roam`, which holds nothing.
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <omp.h>
#include <pthread.h>
#include <shared_mutex>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

#define KEEP extern "C" __attribute__((noinline))
enum { ROUNDS = 12, STEP_MS = 8 };

namespace bank
{
std::mutex ledger_lock;
}
std::shared_mutex index_lock;
pthread_mutex_t special_lock;
omp_lock_t team_lock;
static std::mutex *unnamed_lock;
static std::string kind;

static long cpu_ms()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// By the thread's CPU time, so that a busy machine takes no samples away.
#define COMPUTE(milliseconds)                                   \
    for (long end = cpu_ms() + (milliseconds); cpu_ms() < end;) \
        for (int i = 0; i < 100000; i++)                        \
    __asm__ volatile("")

KEEP void hold()
{
    if (kind == "sleeping")
        usleep(2 * STEP_MS * 1000);
    COMPUTE(kind == "sleeping" ? 0 : 2 * STEP_MS);
}

KEEP void roam()
{
    COMPUTE(STEP_MS);
}

KEEP void take(bool is_first)
{
    if (kind == "mutex" || kind == "sleeping" || kind == "unnamed") {
        std::lock_guard<std::mutex> guard(unnamed_lock ? *unnamed_lock : bank::ledger_lock);
        hold();
    } else if (kind == "robust" || kind == "inheriting") {
        pthread_mutex_lock(&special_lock);
        hold();
        pthread_mutex_unlock(&special_lock);
    } else if (kind == "rwlock" && is_first) {
        std::shared_lock<std::shared_mutex> guard(index_lock);
        hold();
    } else if (kind == "rwlock") {
        std::unique_lock<std::shared_mutex> guard(index_lock);
    } else if (kind == "critical") {
#pragma omp critical
        hold();
    } else if (kind == "named") {
#pragma omp critical(table)
        hold();
    } else if (kind == "omp_lock") {
        omp_set_lock(&team_lock);
        hold();
        omp_unset_lock(&team_lock);
    }
    __asm__ volatile("");
}

static void contend(bool is_first)
{
    for (int round = 0; round < ROUNDS; round++) {
        take(is_first);
        roam();
    }
}

// Waits for a condition and for a thread, but for no lock.
static void converse()
{
    std::condition_variable changed;
    bool is_done = false;
    std::thread worker([&] {
        COMPUTE(100);
        bank::ledger_lock.lock();
        is_done = true;
        bank::ledger_lock.unlock();
        changed.notify_one();
        COMPUTE(100);
    });
    std::unique_lock<std::mutex> guard(bank::ledger_lock);
    changed.wait(guard, [&] { return is_done; });
    guard.unlock();
    worker.join();
}

int main(int, char **argv)
{
    kind = argv[1];
    if (kind == "condition") {
        converse();
        return 0;
    }
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (kind == "robust")
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    else
        pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&special_lock, &attributes);
    omp_init_lock(&team_lock);
    if (kind == "unnamed")
        unnamed_lock =
            new (mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) std::mutex;
#pragma omp parallel num_threads(2)
    contend(omp_get_thread_num() == 0);
    // Samples go on after the lock's memory has gone.
    if (unnamed_lock) {
        munmap(unnamed_lock, 4096);
        COMPUTE(50);
    }
}
