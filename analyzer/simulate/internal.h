// internal.h: what the files of this folder share.
#pragma once
#include "analyzer/grind/file.h"
#include "analyzer/simulate/simulation.h"
#include "analyzer/symbols/module.h"

#include <dirent.h>

// The private folder has these three. Valgrind writes into the first two, naming files by process id. A
// process keeps its id at exec, and would overwrite them, so profiles are moved into the third as they come.
#define LOGS_FOLDER "/logs"
#define FRESH_FOLDER "/fresh"
#define KEPT_FOLDER "/kept"

struct simulation {
    struct simulation_request request;
    char **original, **command;
    char *folder, *waste_path;
    uint64_t start_ns;     // Since 1970.
    struct keeper *keeper; // NULL once it has stopped.
    ARRAY(uint32_t) kept;  // The process that wrote each kept file. Those are named by their numbers here.
};

// The functions that start a process. Callgrind saves and resets its counts as each is entered, since a child
// would otherwise count again all that its parent did.
#define FORKING_FUNCTIONS "fork", "vfork", "posix_spawn", "posix_spawnp"

// keeper.c
struct keeper *keeper_start(struct simulation *simulation); // NULL, with errno, if there is no thread for it.
void keeper_stop(struct simulation *simulation);
char *keeper_path(const struct simulation *simulation, size_t number); // The caller frees it.

// log.c: what Valgrind's messages say of a process, or rather of the last program that it ran.
struct log {
    uint32_t pid;
    uint32_t signal;       // That ended it, or 0.
    bool is_fresh;         // It ran a program from its start, and is not just a forked copy.
    ARRAY(char *) objects; // The files of code that Valgrind met, in order.
    char *failure;         // NULL, or why Valgrind could not go on, with the remedy.
};

typedef ARRAY(struct log) log_list;

log_list logs_read(const struct simulation *simulation);
void logs_free(log_list *logs);

// objects.c: the executables and libraries of a run, each opened once.
struct object {
    const char *path;
    struct module *module; // NULL if it cannot be read.
    struct line_index *lines;
};

struct objects {
    ARRAY(struct object) list;
    struct string_pool strings;
    struct pair_map by_path;
};

uint32_t objects_find(struct objects *objects, const char *path);
// For Cachegrind, which records no addresses: one in this function whose source line is the given one, or
// the nearest to it. The first of the candidates that has such a function is taken; false if none has.
bool objects_locate(struct objects *objects, const uint32_t *candidates, size_t count, const char *symbol,
                    const struct grind_entry *entry, uint32_t *object, uint64_t *address);
void objects_free(struct objects *objects);

// process.c: one program that one process ran.
struct image {
    const struct simulation *simulation;
    struct objects *objects;
    const struct log *log;            // That lists its objects, or NULL.
    ARRAY(struct grind_file) threads; // Each has its number in its header.
    const char *warning;              // For whoever reads the profile, or NULL.
};

// In both, the function's version does not matter.
bool image_is_call_of(const struct grind_file *thread, const struct grind_entry *entry, const char *name);
uint64_t image_calls_of(const struct grind_file *thread, const char *name);
// Fills in the tables of a process that has its pid.
void image_convert(const struct image *image, struct gmon_process *process);
