// `leaf` is called only from a function that is inlined, which nothing but debug information shows.
// Compiled twice, once with -DSECOND, it gives a program of two units.
void leaf(void);

static inline __attribute__((always_inline)) void inner(void)
{
    leaf();
    leaf();
}

#ifdef SECOND
static volatile int sink;

__attribute__((noinline)) void leaf(void)
{
    sink++;
}

void other(void)
{
    inner();
    sink++;
}
#else
void other(void);

int main(void)
{
    inner();
    other();
    return 0;
}
#endif
