// What compilers make of ordinary C++: exceptions, virtual calls, switches, string instructions, thread-local
// variables and comparisons whose flags outlive a block. It prints a checksum.
#include <cstdio>
#include <cstring>

#define KEEP __attribute__((noinline))

struct shape {
    virtual long area() const = 0;
    virtual ~shape() = default;
};

struct square : shape {
    long side = 3;
    long area() const override
    {
        return side * side;
    }
};

struct strip : shape {
    long cells[80] = {};
    long area() const override
    {
        return cells[5] + 1;
    }
};

thread_local long total;

struct guard {
    KEEP ~guard()
    {
        total++;
    }
};

KEEP long checked(long value)
{
    guard unwound;
    if (value % 7 == 0)
        throw value;
    return value;
}

KEEP long dispatch(long code, long value)
{
    switch (code) {
    case 0:
        return value + 1;
    case 1:
        return value * 3;
    case 2:
        return value >> (value & 3);
    case 3:
        return checked(value);
    case 4:
        return value / 5;
    case 5:
        return ~value;
    default:
        return 0;
    }
}

KEEP long order(double a, double b)
{
    if (a == b)
        return total;
    return a < b ? total * 5 : total / 3;
}

KEEP unsigned __int128 wide_sum(const unsigned long *values, int count)
{
    unsigned __int128 sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * 0x9e3779b97f4a7c15;
    return sum;
}

KEEP shape *make(long number)
{
    if (number % 3)
        return new square;
    return new strip;
}

int main()
{
    unsigned long values[50] = {};
    for (long i = 0; i < 300; i++) {
        shape *item = make(i);
        try {
            total += dispatch(i % 8, i) + item->area();
        } catch (long thrown) {
            total -= thrown;
        }
        delete item;
        values[i % 50] = order(i % 5, i % 3);
        total = (total + (long)(wide_sum(values, i % 50) >> 64)) % 1000003;
    }
    printf("%ld\n", total);
}
