// Functions with one short name. Each is called once.
#include <list>
#include <map>
#include <vector>
static volatile int sink;

template <class Container> void walk(const Container &)
{
    sink = 1;
}
void draw(int, int)
{
    sink = 2;
}
void draw(int, double)
{
    sink = 3;
}

struct Table {
    void at()
    {
        sink = 4;
    }
    void at() const
    {
        sink = 5;
    }
};

int main()
{
    walk(std::vector<int>());
    walk(std::list<int>());
    walk(std::map<int, char>());
    walk(std::map<int, long>());
    draw(1, 1);
    draw(1, 1.0);
    Table table;
    table.at();
    static_cast<const Table &>(table).at();
}
