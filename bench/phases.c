// phases [NAME]: six kinds of work that time themselves. The function named has 30% more to do.
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 20, CELLS = 1 << 18, KEYS = 500, TEXT = 1 << 14 };

static unsigned cells[CELLS], keys[KEYS], seed = 1;
static char text[TEXT];
static volatile size_t sink;

static unsigned draw(void)
{
    return (seed = seed * 1664525 + 1013904223) >> 8;
}

void divide(int work)
{
    double x = 1;
    for (int i = 0; i < work * 50000; i++)
        x = 1 + 1 / x;
    sink = (size_t)x;
}

void hash(int work)
{
    size_t sum = sink;
    for (int i = 0; i < work * 300000; i++)
        sum = (sum ^ (size_t)i) * 31;
    sink = sum;
}

void chase(int work)
{
    unsigned at = 0;
    for (int i = 0; i < work * 3000; i++)
        at = cells[at];
    sink = at;
}

void scan(int work)
{
    for (int i = 0; i < work * 1500; i++)
        sink += strlen(text + sink % 2);
}

void sort(int work)
{
    for (int round = 0; round < work * 4; round++)
        for (int i = 0, j; i < KEYS; i++) {
            unsigned key = draw();
            for (j = i; j > 0 && keys[j - 1] > key; j--)
                keys[j] = keys[j - 1];
            keys[j] = key;
        }
}

void trifle(int work)
{
    for (int i = 0; i < work * 40000; i++)
        sink += (size_t)i;
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    struct {
        const char *name;
        void (*run)(int work);
        double seconds;
    } phases[] = {{"divide", divide, 0}, {"hash", hash, 0}, {"chase", chase, 0},
                  {"scan", scan, 0},     {"sort", sort, 0}, {"trifle", trifle, 0}};
    size_t count = sizeof phases / sizeof *phases;
    memset(text, 'x', TEXT - 1);
    for (unsigned i = 0; i < CELLS; i++)
        cells[i] = (i * 1664525 + 1013904223) % CELLS;

    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < count; i++) {
            double start = cpu_seconds();
            phases[i].run(argc > 1 && strcmp(argv[1], phases[i].name) == 0 ? 13 : 10);
            phases[i].seconds += cpu_seconds() - start;
        }
    for (size_t i = 0; i < count; i++)
        printf("%s %.9f\n", phases[i].name, phases[i].seconds);
    return 0;
}
