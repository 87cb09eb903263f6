// Usage: openmp MODE, with OMP_NUM_THREADS. The modes of posix.c, and "steps", which is "serial" in slices
// far shorter than the time between two samples.
#include "work.h"

#include <omp.h>

KEEP void update_table(void)
{
#pragma omp critical(table)
    WORK(COST);
    __asm__ volatile("");
}

KEEP void take_steps(void)
{
    for (int step = 0; step < ITEMS / 2; step++) {
        prepare(2);
#pragma omp parallel for
        for (int row = 0; row < 2; row++)
            shade_rows(1);
    }
}

KEEP void render(void)
{
#pragma omp parallel
    for (long id = omp_get_thread_num(), left = items_of(id, omp_get_num_threads()); left > 0; left--) {
        if (is("lock")) {
            update_table();
        } else if (is("spin")) {
            spin_lock();
            shade_rows(1);
            atomic_flag_clear(&busy);
        } else if (is("sharing")) {
            tally(id);
        } else {
            shade_rows(1);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    mode = argv[1];
    if (is("serial"))
        prepare(ITEMS);
    if (is("steps"))
        take_steps();
    else
        render();
}
