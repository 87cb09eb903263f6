// Is linked against plugin.c as a shared library.
#include "workload.h"

void plugin_entry(double ms, void (*callback)(void));

DISTINCT static void called_back(void)
{
    WORK(50);
}

int main(void)
{
    plugin_entry(100, called_back);
    plugin_entry(100, called_back);
    return 0;
}
