// A file is rewound. Anything else is read only as the program asks for it, since a terminal or an idle pipe
// may never end: a feeder writes out what earlier runs read, and then copies more into the spool as it comes.
#include "analyzer/record/replay.h"
#include "analyzer/util/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

enum { FED_SOME, FED_ALL, FEEDER_FAILED };

bool replay_open(struct replay *replay, const char *folder, struct error *err)
{
    *replay = (struct replay){.start = lseek(STDIN_FILENO, 0, SEEK_CUR), .spool = -1};
    if (replay->start >= 0 || errno != ESPIPE)
        return true;
    AUTO_FREE char *path = concat(folder, "/input", NULL);
    replay->spool = open(path, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (replay->spool < 0)
        return error_set(err, "%s: %s; choose another folder with TMPDIR", path, strerror(errno));
    unlink(path);
    return true;
}

void replay_close(struct replay *replay)
{
    auto_close(&replay->spool);
}

// False once the run is over, or the program has closed its input.
static bool await(int fd, short event, int stop, int output)
{
    struct pollfd watched[] = {{fd, event, 0}, {stop, POLLIN, 0}, {output, 0, 0}};
    return TEMP_FAILURE_RETRY(poll(watched, 3, -1)) > 0 && !watched[1].revents && !watched[2].revents;
}

static int feed(const struct replay *replay, int stop, int output)
{
    signal(SIGTTIN, SIG_IGN); // In the background, a terminal then counts as ended.
    char bytes[PIPE_BUF];     // So that a write to a pipe with room never blocks.
    for (off_t sent = 0;;) {
        ssize_t size = pread(replay->spool, bytes, sizeof bytes, sent);
        if (size > 0) {
            if (!await(output, POLLOUT, stop, output) || write(output, bytes, size) != size)
                return FED_SOME;
            sent += size;
        } else if (size < 0) {
            return FEEDER_FAILED;
        } else if (replay->at_end) {
            return FED_ALL;
        } else {
            if (!await(STDIN_FILENO, POLLIN, stop, output))
                return FED_SOME;
            size = read(STDIN_FILENO, bytes, sizeof bytes);
            if (size == 0 || (size < 0 && errno != EAGAIN))
                return FED_ALL;
            if (size > 0 && write(replay->spool, bytes, size) != size)
                return FEEDER_FAILED;
        }
    }
}

bool replay_begin_run(struct replay *replay, int *input, struct error *err)
{
    *input = STDIN_FILENO;
    if (replay->spool < 0) {
        lseek(STDIN_FILENO, replay->start, SEEK_SET);
        return true;
    }
    int data[2], stop[2];
    if (pipe2(data, O_CLOEXEC) != 0 || pipe2(stop, O_CLOEXEC) != 0 || (replay->feeder = fork()) < 0)
        return error_set(err, "cannot replay standard input: %s; see ulimit -a", strerror(errno));
    if (replay->feeder == 0) {
        close(data[0]);
        close(stop[1]);
        _exit(feed(replay, stop[0], data[1]));
    }
    close(data[1]);
    close(stop[0]);
    replay->stop = stop[1];
    *input = replay->pipe = data[0];
    return true;
}

bool replay_end_run(struct replay *replay, struct error *err)
{
    if (replay->spool < 0)
        return true;
    close(replay->pipe);
    close(replay->stop);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(replay->feeder, &status, 0));
    replay->at_end |= status == W_EXITCODE(FED_ALL, 0);
    return (WIFEXITED(status) && WEXITSTATUS(status) != FEEDER_FAILED) ||
           error_set(err,
                     "cannot keep standard input for the next run; give it as a file with <, or choose a "
                     "folder with more room with TMPDIR");
}
