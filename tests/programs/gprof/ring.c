// Known counts, a cycle and a recursion, in C that needs no library and so builds for any target.
static volatile unsigned long sink;

void leaf(void)
{
    for (int i = 0; i < 20000; i++)
        sink++;
}

static void twice(void)
{
    leaf();
    leaf();
}

void pong(int n);

void ping(int n)
{
    twice();
    if (n)
        pong(n - 1);
}

void pong(int n)
{
    leaf();
    ping(n - 1);
}

int depth(int n)
{
    return n ? depth(n - 1) + 1 : 0;
}

void never(void)
{
    leaf();
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 100; i++)
        ping(4);
    if (argc > 9)
        never();
    return depth(7) != 7;
}
