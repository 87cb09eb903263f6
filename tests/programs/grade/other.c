// Namesakes of subject.c's functions.
#include "../runtime/workload.h"

DISTINCT static void twin(void)
{
    EFFECT();
}

__attribute__((used)) DISTINCT static void sleeper(void)
{
    EFFECT();
}

void other_file(void)
{
    twin();
    twin();
    EFFECT();
}
