// The forms of new and delete, and a container.
#include <cstdio>
#include <new>
#include <vector>

struct alignas(64) Wide {
    char bytes[128];
};

static void *volatile last;
static volatile size_t too_large = size_t(1) << 60;

template <class T> T *keep(T *pointer)
{
    last = pointer;
    return pointer;
}

__attribute__((noinline)) void forms()
{
    delete keep(new long);
    delete[] keep(new char[100]);
    delete keep(new (std::nothrow) int);
    delete keep(new Wide);
    delete[] keep(new Wide[2]);
    keep(new char[24]);
}

__attribute__((noinline)) void container()
{
    std::vector<int> numbers(1000);
    keep(numbers.data());
}

int main(int argc, char **)
{
    try {
        if (argc > 1)
            keep(new char[too_large]);
    } catch (const std::bad_alloc &) {
        std::puts("refused");
    }
    forms();
    container();
}
