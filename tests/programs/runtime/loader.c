// Loads and unloads two builds of plugin.c.
#include "workload.h"

#include <dlfcn.h>

typedef void entry_function(double ms, void (*callback)(void));

DISTINCT static void called_back(void)
{
    WORK(30);
}

// Returns where the library was.
DISTINCT static void *use(const char *name, double ms)
{
    void *library = dlopen(name, RTLD_NOW);
    CHECK(library);
    entry_function *entry = (entry_function *)dlsym(library, "plugin_entry");
    CHECK(entry);
    entry(ms, called_back);
    CHECK(dlclose(library) == 0 && !dlopen(name, RTLD_NOW | RTLD_NOLOAD));
    return (void *)entry;
}

// The names are found through this program's own search path, which a wrapper of dlopen would lose.
DISTINCT static void in_turn(void)
{
    void *first = use("libfirst.so", 40);
    void *second = use("libother.so", 160);
    use("libfirst.so", 40);
    puts(first == second ? "same address" : "different addresses");
}

DISTINCT static void by_relative_path(void)
{
    void *library = dlopen("./libfirst.so", RTLD_LAZY);
    CHECK(library && chdir("/") == 0);
    ((entry_function *)dlsym(library, "plugin_entry"))(150, called_back);
}

MAIN(SCENARIO(in_turn), SCENARIO(by_relative_path))
