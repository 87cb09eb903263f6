// Usage: lives WAY [ARGUMENT]. Holds 1,000 bytes, and then goes on in one of several ways.
#include <dlfcn.h>
#include <hprof.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile last;

#define ALLOCATOR(name)                              \
    __attribute__((noinline)) void name(size_t size) \
    {                                                \
        last = malloc(size);                         \
    }
ALLOCATOR(before)
ALLOCATOR(after)
ALLOCATOR(unseen)

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    before(1000);
    void *held = last;
    if (strcmp(way, "fork") == 0 && fork() == 0) {
        free(held);
        after(3000);
    } else if (strcmp(way, "exec") == 0) {
        execl(argv[0], argv[0], NULL);
    } else if (strcmp(way, "crash") == 0) {
        raise(SIGSEGV);
    } else if (strcmp(way, "hang") == 0 && write(STDOUT_FILENO, "\n", 1) == 1) {
        pause();
    } else if (strcmp(way, "reset") == 0) {
        unseen(50000);
        free(last);
        hprof_reset();
        after(3000);
        hprof_stop();
        unseen(50000);
    } else if (strcmp(way, "plugin") == 0) {
        for (int i = 0; i < 2; i++) {
            void *library = dlopen(argv[2 + i], RTLD_LAZY);
            last = ((void *(*)(void))dlsym(library, i ? "second" : "first"))();
            dlclose(library);
        }
    } else if (strcmp(way, "mmap") == 0) {
        memset(mmap(NULL, 40000000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 40000000);
    } else if (strcmp(way, "phases") == 0) {
        usleep(100000);
        after(500000);
        usleep(100000);
        free(last);
        usleep(100000);
    }
    wait(NULL);
    return 0;
}
