// Works below _init, which the C library supplies without an unwind table or a frame pointer.
#include "workload.h"

void __gmon_start__(void);

// _init calls a function of this name if there is one.
void __gmon_start__(void)
{
    WORK(50);
}

int main(void)
{
    return 0;
}
