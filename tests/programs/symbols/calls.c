// Direct, tail and imported calls, and an inlined function. Needs no headers, so any cross compiler builds
// it.
int puts(const char *text);

static volatile int sink;
static int (*volatile pointer)(int);

static inline __attribute__((always_inline)) void square(int x)
{
    sink = x * x;
}

__attribute__((noinline)) int leaf(int x)
{
    square(x);
    return sink + 1;
}

__attribute__((noinline)) int tail(int x)
{
    sink = x;
    return leaf(x + 1);
}

__attribute__((noinline)) int indirect(int x)
{
    return pointer(x) + 1;
}

int main(int argc, char **argv)
{
    pointer = leaf;
    return tail(argc) + puts(argv[0]) + indirect(argc) == 0;
}
