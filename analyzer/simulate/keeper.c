// The thread that moves Valgrind's profiles out of harm's way while the program runs, and shows progress.
#include "analyzer/simulate/internal.h"
#include "base/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/stat.h>

enum {
    LOOK_MS = 50, // Valgrind takes several times as long to start a program.
    FIRST_NEWS_SECONDS = 5,
    MOST_SILENT_SECONDS = 60,
};

struct keeper {
    struct simulation *simulation;
    pthread_t thread;
    sem_t stop;
    size_t summed_count; // Of the kept files, whose instructions these are:
    uint64_t instructions;
};

char *keeper_path(const struct simulation *simulation, size_t number)
{
    return xasprintf("%s" KEPT_FOLDER "/%zu", simulation->folder, number);
}

// A file may be moved while it is still being written. An empty one is only a trial of the name.
static void keep_files(struct simulation *simulation)
{
    AUTO_FREE char *folder = concat(simulation->folder, FRESH_FOLDER, NULL);
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        struct stat facts;
        if (fstatat(dirfd(entries), entry->d_name, &facts, 0) != 0 || !S_ISREG(facts.st_mode) ||
            !facts.st_size)
            continue;
        AUTO_FREE char *path = keeper_path(simulation, simulation->kept.count);
        if (renameat(dirfd(entries), entry->d_name, AT_FDCWD, path) == 0)
            ARRAY_PUSH(simulation->kept, (uint32_t)strtoul(entry->d_name, NULL, 10));
    }
    closedir(entries);
}

static void show_progress(struct keeper *keeper, unsigned seconds)
{
    for (; keeper->summed_count < keeper->simulation->kept.count; keeper->summed_count++) {
        AUTO_FREE char *path = keeper_path(keeper->simulation, keeper->summed_count);
        AUTO_GRIND file = {0};
        uint64_t instructions;
        struct error ignored; // It is read again at the end.
        if (grind_read_header(&file, path, &instructions, &ignored))
            keeper->instructions += instructions;
    }
    if (seconds == FIRST_NEWS_SECONDS)
        text_warn("still simulating, which is 20 to 200 times as slow as running; Ctrl-C keeps what has run");
    else if (keeper->instructions >= 1e7)
        text_warn("simulated %.0f million instructions in %u s", (double)keeper->instructions / 1e6, seconds);
    else
        text_warn("still simulating after %u s", seconds);
}

static void *keep(void *context)
{
    struct keeper *keeper = context;
    uint64_t start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    for (unsigned news_seconds = FIRST_NEWS_SECONDS;;) {
        uint64_t look_ns = sys_clock_ns(CLOCK_REALTIME) + LOOK_MS * NS_PER_MS;
        struct timespec look = {(time_t)(look_ns / NS_PER_SECOND), (long)(look_ns % NS_PER_SECOND)};
        if (sem_timedwait(&keeper->stop, &look) == 0)
            return NULL;
        keep_files(keeper->simulation);
        if (sys_clock_ns(CLOCK_MONOTONIC) - start_ns >= (uint64_t)news_seconds * NS_PER_SECOND) {
            show_progress(keeper, news_seconds);
            news_seconds += MIN(news_seconds, MOST_SILENT_SECONDS);
        }
    }
}

struct keeper *keeper_start(struct simulation *simulation)
{
    struct keeper *keeper = xcalloc(1, sizeof *keeper);
    keeper->simulation = simulation;
    sem_init(&keeper->stop, 0, 0);
    int failure = pthread_create(&keeper->thread, NULL, keep, keeper);
    if (!failure)
        return keeper;
    free(keeper);
    errno = failure;
    return NULL;
}

void keeper_stop(struct simulation *simulation)
{
    struct keeper *keeper = simulation->keeper;
    if (!keeper)
        return;
    sem_post(&keeper->stop);
    pthread_join(keeper->thread, NULL);
    sem_destroy(&keeper->stop);
    free(keeper);
    simulation->keeper = NULL;
    keep_files(simulation);
}
