// snapshot.h: how `hprof snapshot` talks to whoever watches a running process: a thread of hprof run, or the
// process's own watcher. Both have the same name.
//
// The asker queues SNAPSHOT_SIGNAL to the watcher, with a token and request bits as its value, and the
// process that it means in si_errno. The watcher answers with a file in memory, which the asker finds through
// /proc. It is whole once a process's own watcher has put it on the descriptor that the token chooses, or
// hprof run has made it read-only; then it is empty if hprof run does not look after that process. So only
// those may ask who may signal and inspect the watcher, and the program's own threads see nothing.
#pragma once

#define SNAPSHOT_WATCHER_NAME "hprof-watcher"
#define SNAPSHOT_ANSWER_PREFIX "hprof-answer-" // The file's name goes on with the request's value.

enum {
    SNAPSHOT_SIGNAL = 40, // A real-time signal, so that requests queue.
    SNAPSHOT_CODE = -104, // As si_code, which tells a request from a signal for hprof run to pass on.
    SNAPSHOT_FIRST_FD = 16,
    SNAPSHOT_FDS = 16,
    // As the value of a queued SIGURG to the program itself: start a watcher.
    SNAPSHOT_WAKE = 0x68707266,
};

// Carried out in this order.
enum {
    SNAPSHOT_STOP = 1,
    SNAPSHOT_TAKE = 2, // The answer holds a profile, unless there was no memory for one.
    SNAPSHOT_RESET = 4,
    SNAPSHOT_START = 8,
    SNAPSHOT_RELEASE = 16, // The answer has been read. This request gets none.
    SNAPSHOT_TOKEN_SHIFT = 8,
};

static inline int snapshot_answer_fd(unsigned request)
{
    return SNAPSHOT_FIRST_FD + (int)((request >> SNAPSHOT_TOKEN_SHIFT) % SNAPSHOT_FDS);
}
