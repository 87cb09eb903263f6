// Pairs of functions with the same body, which a compiler or a linker may fold. The second runs 9 times.
#define KEEP __attribute__((noinline))
#define BODY(factor)                      \
    unsigned long x = 1;                  \
    for (long i = 0; i < n; i++) {        \
        x = x * x + (factor);             \
        if (x % 7 == 3)                   \
            x += (unsigned long)sink / 3; \
        if (x % 11 == 5)                  \
            x ^= (unsigned long)sink * 5; \
    }                                     \
    sink = (int)x

volatile int sink;

KEEP static void local_rows(long n)
{
    BODY(1);
}
KEEP static void local_columns(long n)
{
    BODY(1);
}
KEEP void global_rows(long n)
{
    BODY(2);
}
KEEP void global_columns(long n)
{
    BODY(2);
}
KEEP static void pointed_rows(long n)
{
    BODY(3);
}
KEEP static void pointed_columns(long n)
{
    BODY(3);
}
KEEP void unique(long n)
{
    BODY(4);
}

void (*volatile pointers[])(long) = {pointed_rows, pointed_columns};

int main(int argc, char **argv)
{
    (void)argv;
    local_rows(argc);
    global_rows(argc);
    pointers[0](argc);
    for (int i = 0; i < 9; i++) {
        local_columns(argc);
        global_columns(argc);
        pointers[1](argc);
    }
    unique(argc);
}
