// Usage: coursework ROUNDS. Exercises as students write them, to be built without optimisation. Some spend
// their time in tiny functions of the standard library, and some make no calls at all.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <queue>
#include <sstream>
#include <string>
#include <vector>

using Matrix = std::vector<std::vector<double>>;

static std::vector<int> random_numbers(int count, unsigned seed)
{
    std::vector<int> numbers;
    for (int i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        numbers.push_back(static_cast<int>(seed >> 12));
    }
    return numbers;
}

static int median(std::vector<int> numbers)
{
    std::sort(numbers.begin(), numbers.end());
    return numbers[numbers.size() / 2];
}

static std::string write_text(const std::vector<int> &numbers)
{
    std::ostringstream text;
    for (int number : numbers)
        text << "word" << number % 500 << ' ';
    return text.str();
}

static std::size_t count_words(const std::string &text)
{
    std::map<std::string, int> counts;
    std::istringstream words(text);
    for (std::string word; words >> word;)
        counts[word]++;
    return counts.size();
}

static double multiply(std::size_t size)
{
    Matrix a(size, std::vector<double>(size, 1.5)), product(size, std::vector<double>(size));
    for (std::size_t i = 0; i < size; i++)
        for (std::size_t j = 0; j < size; j++)
            for (std::size_t k = 0; k < size; k++)
                product[i][j] += a[i][k] * a[k][j];
    return product[0][0];
}

// Breadth first, in a graph where node i has edges to numbers[i] and to i + 1.
static int farthest_node(const std::vector<int> &numbers)
{
    int count = static_cast<int>(numbers.size()), node = 0;
    std::vector<bool> seen(count);
    std::queue<int> waiting;
    for (waiting.push(0); !waiting.empty(); waiting.pop()) {
        node = waiting.front();
        for (int next : {numbers[node] % count, (node + 1) % count})
            if (!seen[next]) {
                seen[next] = true;
                waiting.push(next);
            }
    }
    return node;
}

static int count_primes(int limit)
{
    int count = 0;
    for (int number = 2; number < limit; number++) {
        int divisor = 2;
        while (divisor * divisor <= number && number % divisor)
            divisor++;
        count += divisor * divisor > number;
    }
    return count;
}

int main(int argc, char **argv)
{
    double sum = 0;
    for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; round > 0; round--) {
        std::vector<int> numbers = random_numbers(10000, static_cast<unsigned>(round));
        sum += median(numbers) + farthest_node(numbers) + count_primes(40000) + multiply(50);
        sum += static_cast<double>(count_words(write_text(numbers)));
    }
    std::cout << sum << '\n';
}
