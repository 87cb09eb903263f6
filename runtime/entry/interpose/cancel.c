// For dynamic programs only; link/static.c has another way.
#include "runtime/entry/interpose/real.h"
#include "runtime/sources/rewrite/rewrite.h"

// A thread that is cancelled in a stub would skip its destructors, because no unwind table covers stubs.
WRAPPER int pthread_setcanceltype(int type, int *old)
{
    if (type == PTHREAD_CANCEL_ASYNCHRONOUS)
        rewrite_undo();
    return real_functions()->pthread_setcanceltype(type, old);
}
