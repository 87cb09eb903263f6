// Goes with shapes.c, which has a static function of the same name.
static volatile long sink;

__attribute__((noinline)) static long helper(void)
{
    return ++sink;
}

long namesake_caller(void)
{
    for (int i = 0; i < 5; i++)
        sink += helper();
    return sink;
}
