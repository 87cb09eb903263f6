// Usage: documents [ROUNDS].
// Builds, copies and prints trees of maps, vectors and strings, as a JSON library does: many small blocks.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

struct Value {
    std::string text;
    std::vector<Value> items;
    std::map<std::string, Value> fields;
};

static unsigned next_random()
{
    static unsigned state = 1;
    return (state = state * 1103515245 + 12345) >> 16;
}

static Value make(int depth)
{
    Value value;
    if (depth == 0)
        value.text = "a string too long to be stored in place " + std::to_string(next_random());
    else if (depth % 2)
        for (unsigned count = 2 + next_random() % 6; count--;)
            value.items.push_back(make(depth - 1));
    else
        for (unsigned count = 2 + next_random() % 6; count--;)
            value.fields["the field numbered " + std::to_string(count)] = make(depth - 1);
    return value;
}

static std::string print(const Value &value)
{
    std::string text = value.text;
    for (const Value &item : value.items)
        text += "[" + print(item) + "]";
    for (const auto &[name, field] : value.fields)
        text += name + ":{" + print(field) + "}";
    return text;
}

int main(int argc, char **argv)
{
    size_t total = 0;
    for (long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 100; rounds > 0; rounds--) {
        Value original = make(5), copy = original;
        copy.items.push_back(std::move(original));
        total += print(copy).size();
    }
    std::printf("%zu\n", total);
}
