// Overloads, templates, destructors, local classes and lambdas, in and out of line.
#include <array>

static volatile int sink;

namespace shapes
{
struct Grid {
    virtual ~Grid();
    int step();
    int step(int count);
};

Grid::~Grid()
{
    sink = 1;
}

int Grid::step()
{
    return sink;
}

int Grid::step(int count)
{
    return sink * count;
}

namespace
{
struct Hidden {
    __attribute__((always_inline)) void touch(int x)
    {
        sink = x + 2;
    }
};
} // namespace
} // namespace shapes

template <class T> __attribute__((noinline)) T sum(T a, T b)
{
    return a + b + sink;
}

int main(int argc, char **)
{
    auto once = [](int x) { sink = x * 3; };
    auto twice = [](int x) { sink = x * 5; };
    once(argc);
    twice(argc);
    shapes::Hidden().touch(argc);
    std::array<int, 2> pair = {argc, argc};
    return sum(pair.at(sink % 2), 1) + static_cast<int>(sum(1.0, 2.0 * argc));
}
