// A spawned program stays in the run even if it is given an environment of its own, and inherits the mask
// that its parent believes in.
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/run.h"
#include "runtime/entry/signals/signals.h"

#define SPAWN(name)                                                                                 \
    WRAPPER int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,       \
                     const posix_spawnattr_t *attributes, char *const arguments[],                  \
                     char *const environment[])                                                     \
    {                                                                                               \
        char *room[run_room_needed(path, environment)];                                             \
        environment = run_add_to(environment, room, sizeof room / sizeof *room);                    \
        int shown = signals_show_mask();                                                            \
        int error = real_functions()->name(pid, path, actions, attributes, arguments, environment); \
        signals_hide_mask(shown);                                                                   \
        return error;                                                                               \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)
