// 500 functions that call each other in ever new stacks. The test links copies in which u00_ is renamed.
enum { COUNT = 500 };

// clang-format off
#define TEN(EACH, n) EACH(n##0) EACH(n##1) EACH(n##2) EACH(n##3) EACH(n##4) EACH(n##5) EACH(n##6) EACH(n##7) EACH(n##8) EACH(n##9)
#define HUNDRED(EACH, n) TEN(EACH, n##0) TEN(EACH, n##1) TEN(EACH, n##2) TEN(EACH, n##3) TEN(EACH, n##4) \
    TEN(EACH, n##5) TEN(EACH, n##6) TEN(EACH, n##7) TEN(EACH, n##8) TEN(EACH, n##9)
#define ALL(EACH) HUNDRED(EACH, 1) HUNDRED(EACH, 2) HUNDRED(EACH, 3) HUNDRED(EACH, 4) HUNDRED(EACH, 5)
// clang-format on

static void (*const functions[COUNT])(int);
static unsigned long seed;

#define DEFINE(n)                                                     \
    static void u00_##n(int depth)                                    \
    {                                                                 \
        seed = seed * 6364136223846793005 + 1;                        \
        if (depth)                                                    \
            functions[(7UL * (n) + (seed >> 63)) % COUNT](depth - 1); \
        for (volatile int i = 0; !depth && i < 20000; i++)            \
            ;                                                         \
    }
#define NAME(n) u00_##n,

ALL(DEFINE)
static void (*const functions[COUNT])(int) = {ALL(NAME)};

__attribute__((constructor)) static void u00_all(void)
{
    for (int i = 0; i < COUNT; i++)
        functions[i](20);
}
