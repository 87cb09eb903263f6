// A loop of which every load misses the first cache.
enum { TRIPS = 100000, CACHE_LINE = 64 };

static volatile char cells[TRIPS][CACHE_LINE];

static void stride(void)
{
    for (int i = 0; i < TRIPS; i++)
        (void)cells[i][0];
}

int main(void)
{
    stride();
    return 0;
}
