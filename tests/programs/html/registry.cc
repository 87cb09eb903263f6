// Long names that differ only at their ends, a line that two functions share, and a library that calls back.
#include "burn.h"

#include <cstdlib>
#include <map>
#include <string>

namespace university::registry::storage
{
template <typename Key, typename Value> struct EnrolmentTable {
    void insert_student(const Key &)
    {
        BURN(12);
    }
    void remove_student(const Key &)
    {
        BURN(12);
    }
    void find_by_course(const Key &)
    {
        BURN(12);
    }
    void find_by_tutor(const Key &)
    {
        BURN(12);
    }
    void rebuild_index()
    {
        BURN(12);
    }
};
} // namespace university::registry::storage

template <typename Work> static void apply(Work work)
{
    work();
}

static void grade()
{
    // clang-format off
    apply([] { BURN(60); }); BURN(20); // The shared line.
    // clang-format on
}

static int compare_slowly(const void *left, const void *right)
{
    BURN(20);
    return *static_cast<const int *>(left) - *static_cast<const int *>(right);
}

static void sort_marks()
{
    int marks[] = {4, 2, 3, 1};
    qsort(marks, 4, sizeof *marks, compare_slowly);
}

int main()
{
    university::registry::storage::EnrolmentTable<std::string, std::map<int, double>> table;
    table.insert_student("a");
    table.remove_student("a");
    table.find_by_course("a");
    table.find_by_tutor("a");
    table.rebuild_index();
    grade();
    sort_marks();
    return 0;
}
