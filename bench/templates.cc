// Usage: templates ROUNDS. Containers, algorithms, streams and a regular expression from the standard
// library.
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

struct Order {
    std::string customer;
    std::vector<int> prices;
};

template <class Map> std::size_t tally(const std::vector<std::shared_ptr<Order>> &orders)
{
    Map totals;
    for (const auto &order : orders)
        totals[order->customer] += std::accumulate(order->prices.begin(), order->prices.end(), 0L);
    return totals.size();
}

template <class Key> void sort_by(std::vector<std::shared_ptr<Order>> &orders, Key key)
{
    std::stable_sort(orders.begin(), orders.end(),
                     [&](const auto &a, const auto &b) { return key(*a) < key(*b); });
}

int main(int argc, char **argv)
{
    std::mt19937 random;
    std::function<int()> price = [&] { return std::uniform_int_distribution<int>(1, 999)(random); };
    const std::regex lucky("c[0-9]*7[0-9]?");
    std::size_t sum = 0;
    for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; round > 0; round--) {
        std::vector<std::shared_ptr<Order>> orders;
        for (int i = 0; i < 2000; i++) {
            orders.push_back(std::make_shared<Order>(Order{"c" + std::to_string(price()), {}}));
            std::generate_n(std::back_inserter(orders.back()->prices), 1 + i % 7, price);
        }
        sort_by(orders, [](const Order &order) -> const std::string & { return order.customer; });
        sort_by(orders, [](const Order &order) {
            return *std::max_element(order.prices.begin(), order.prices.end());
        });
        sum +=
            tally<std::map<std::string, long>>(orders) + tally<std::unordered_map<std::string, long>>(orders);
        sum += std::count_if(orders.begin(), orders.end(),
                             [&](const auto &order) { return std::regex_match(order->customer, lucky); });
    }
    std::cout << sum << '\n';
}
