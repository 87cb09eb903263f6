// Each way in which a tail call can leave a function off the stack, and two ways in which it cannot.
#include <string.h>

#define KEEP __attribute__((noinline))

static volatile long sink;
static char text[1 << 20];

KEEP void work(long count)
{
    for (long i = 0; i < count; i++)
        sink += i;
}

static void (*volatile pointer_to_work)(long) = work;

KEEP void directly(long count)
{
    work(count + 1);
}

KEEP void by_pointer(long count)
{
    work(count + 2);
}

KEEP void to_pointer(long count)
{
    pointer_to_work(count + 3);
}

KEEP void to_library(long count)
{
    memset(text, (int)count, sizeof text - (size_t)(count & 1));
}

KEEP void left(long count)
{
    work(count + 4);
}

KEEP void right(long count)
{
    work(count + 5);
}

KEEP void either(long count)
{
    if (count & 1)
        left(count);
    else
        right(count);
}

// Its switch jumps through a table.
KEEP void chooses(long count)
{
    switch (count % 6) {
    case 0:
        work(count);
        break;
    case 1:
        sink *= 3;
        break;
    case 2:
        sink ^= 5;
        break;
    case 3:
        sink -= 7;
        break;
    case 4:
        sink /= 9;
        break;
    case 5:
        sink |= 11;
        break;
    }
    sink++;
}

KEEP void call(void (*volatile function)(long), long count)
{
    function(count);
    sink++;
}

int main(void)
{
    const long count = 12000000;
    directly(count);
    call(by_pointer, count);
    call(to_pointer, count);
    call(chooses, count);
    for (int i = 0; i < 1000; i++)
        call(to_library, i);
    for (int i = 0; i < 2; i++)
        either(count + i);
    return 0;
}
