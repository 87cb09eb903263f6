// Names with brackets, arrows and comparisons in them. Each is called a different number of times.
namespace shapes
{
struct Box {
    int side = 1;
    int operator()(int)
    {
        return side;
    }
    Box *operator->()
    {
        return this;
    }
    bool operator<(const Box &other) const
    {
        return side < other.side;
    }
    bool operator==(const Box &other) const
    {
        return !(*this < other) && !(other < *this);
    }
};
} // namespace shapes

template <typename T, typename U> T sum(T a, U b)
{
    return a + b;
}

int area(int side)
{
    return side * side;
}

double area(double radius)
{
    return 3 * radius * radius;
}

int main()
{
    shapes::Box box;
    int result = box(0) + box->side + box->side;
    for (int i = 0; i < 3; i++)
        result += (box == box) + sum(i, 'a');
    for (int i = 0; i < 4; i++)
        result += area(i) + (int)sum(0.5, i);
    for (int i = 0; i < 5; i++)
        result += (int)area(0.5);
    return result == 0;
}
