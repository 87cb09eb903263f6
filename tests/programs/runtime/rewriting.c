// Functions that are called often enough for their hooks' calls to be rewritten. Each scenario prints how
// many of them were.
#include "workload.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/gmon.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>

void moncontrol(int on);

enum { ROUNDS = 20000, THREADS = 4, LONGEST_PROLOGUE = 56 };

// Built with -falign-functions=1, their different lengths put the calls at every offset in a word.
#define LEAF(n)                                         \
    DISTINCT static void leaf_##n(void)                 \
    {                                                   \
        __asm__ volatile(".fill 56 + " #n ", 1, 0x90"); \
    }
#define EACH_LEAF(DO) \
    DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
EACH_LEAF(LEAF)

#define ADDRESS(n) (const char *)leaf_##n,
static const char *const leaves[] = {EACH_LEAF(ADDRESS)};
static char original[COUNT_OF(leaves)][LONGEST_PROLOGUE];

__attribute__((constructor)) HELPER void remember_code(void)
{
    for (size_t i = 0; i < COUNT_OF(leaves); i++)
        memcpy(original[i], leaves[i], LONGEST_PROLOGUE);
}

HELPER void print_rewritten(void)
{
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(leaves); i++)
        count += memcmp(original[i], leaves[i], LONGEST_PROLOGUE) != 0;
    printf("%d\n", count);
}

#define CALL(n) leaf_##n();

DISTINCT static void once(void){EACH_LEAF(CALL)}

DISTINCT static void thrice(void){EACH_LEAF(CALL) EACH_LEAF(CALL) EACH_LEAF(CALL)}

DISTINCT static void rounds(void)
{
    errno = EDOM;
    for (int i = 0; i < ROUNDS; i++) {
        once();
        thrice();
    }
    CHECK(errno == EDOM);
}

DISTINCT static void alone(void)
{
    rounds();
    print_rewritten();
}

HELPER void *in_thread(void *unused)
{
    rounds();
    return unused;
}

HELPER bool code_is_file_backed(void)
{
    char line[4096];
    bool named = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        char *end;
        uintptr_t low = strtoul(line, &end, 16), high = strtoul(end + 1, NULL, 16);
        if ((uintptr_t)leaves[0] - low < high - low)
            named = strstr(line, " r-xp ") && strstr(line, "/rewriting");
    }
    fclose(maps);
    return named;
}

DISTINCT static void in_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, in_thread, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    alone();
    CHECK(code_is_file_backed());
}

DISTINCT static void pausing(void)
{
    rounds();
    moncontrol(0);
    rounds();
    moncontrol(1);
    alone();
}

DISTINCT static void forking(void)
{
    rounds();
    pid_t child = fork();
    rounds();
    if (child == 0)
        _exit(0);
    CHECK(status_of(child) == 0);
    print_rewritten();
}

static volatile sig_atomic_t interruptions;

DISTINCT static void in_handler(int signal)
{
    (void)signal;
    once();
    SPIN(20000);
    interruptions++;
}

DISTINCT static void interrupted(void)
{
    long turns = 0;
    signal(SIGALRM, in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    REPEAT_FOR(200, rounds(); turns++);
    signal(SIGALRM, SIG_IGN);
    print_rewritten();
    printf("%ld %d\n", turns, interruptions);
}

DISTINCT static void with_writable_code(void)
{
    char *page = (char *)leaves[0] - (uintptr_t)leaves[0] % 4096;
    CHECK(mprotect(page, 8192, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    alone();
    *(volatile char *)leaves[0] = original[0][0];
}

// As systemd's MemoryDenyWriteExecute does.
DISTINCT static void without_new_code(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(filter), filter}) == 0);
    alone();
}

DISTINCT static void cancellable(void)
{
    rounds();
    CHECK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL) == 0); // NOLINT: it is what is tested.
    alone();
}

MAIN(SCENARIO(alone), SCENARIO(in_threads), SCENARIO(pausing), SCENARIO(forking), SCENARIO(interrupted),
     SCENARIO(with_writable_code), SCENARIO(without_new_code), SCENARIO(cancellable))
