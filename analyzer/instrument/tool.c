#include "analyzer/instrument/tool.h"
#include "analyzer/record/child.h"
#include "gmon/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

enum { OUTPUT_LIMIT_MIB = 256 };

void words_append(word_list *words, char *const *more)
{
    while (*more)
        ARRAY_PUSH(*words, *more++);
}

bool tool_execute(word_list *command, struct error *err)
{
    ARRAY_PUSH(*command, NULL);
    execvp(command->items[0], (char **)command->items);
    command->count--;
    int cause = errno;
    error_set(err, "%s: %s", command->items[0], strerror(cause));
    err->status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    return false;
}

char *tool_output(word_list *command, int input)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    signal(SIGCHLD, SIG_DFL);
    struct error err;
    pid_t child = fork();
    if (child == 0) {
        dup2(input >= 0 ? input : open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        setenv("LC_ALL", "C", 1);
        _exit(tool_execute(command, &err) ? 0 : err.status);
    }
    close(ends[1]);
    struct file_bytes output = {0};
    bool was_read = file_read_all(ends[0], OUTPUT_LIMIT_MIB, &output, &err);
    close(ends[0]);
    int status = -1;
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0 && was_read)
        return (char *)output.data;
    free(output.data);
    return NULL;
}
