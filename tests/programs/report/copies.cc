// Nearly all of the time goes to copying a map, on the marked line, inside the standard library.
#include <algorithm>
#include <ctime>
#include <map>
#include <string>
#include <vector>

using Stock = std::map<std::string, std::vector<int>>;

static size_t shelf_size(Stock stock, const std::string &name)
{
    return stock.at(name).size();
}

static int scaled(int n)
{
    return 2 * n;
}

static double scaled(double x)
{
    return 2 * x;
}

static bool descending(int a, int b)
{
    return a > b;
}

static size_t audit(const Stock &stock)
{
    size_t sum = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
        sum += shelf_size(stock, "a rather long name, number 7"); // The costly line.
    return sum;
}

int main()
{
    Stock stock;
    for (int i = 0; i < 200; i++)
        stock["a rather long name, number " + std::to_string(i)].push_back(scaled(i));
    std::vector<int> pair = {1, 2};
    std::sort(pair.begin(), pair.end(), descending);
    return audit(stock) > 0 && scaled(1.0) == 2 ? 0 : 1;
}
