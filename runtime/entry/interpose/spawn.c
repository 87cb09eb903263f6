// A spawned program stays in the run even if it is given an environment of its own.
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/run.h"

#define SPAWN(name)                                                                            \
    WRAPPER int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,  \
                     const posix_spawnattr_t *attributes, char *const arguments[],             \
                     char *const environment[])                                                \
    {                                                                                          \
        char *room[run_room_needed(path, environment)];                                        \
        environment = run_add_to(environment, room, sizeof room / sizeof *room);               \
        return real_functions()->name(pid, path, actions, attributes, arguments, environment); \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)
