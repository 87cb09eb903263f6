// file.h: the text files of Valgrind's Cachegrind and Callgrind, as plain data. Knows nothing of executables.
#pragma once
#include "analyzer/grind/machine.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/util/pool.h"
#include "analyzer/util/text.h"

#define GRIND_NONE UINT32_MAX

// A file past any of these is refused. man/hprof.5 lists them for users.
enum {
    GRIND_LIMIT_EVENTS = 64,       // On the "events:" line.
    GRIND_LIMIT_COLUMNS = 16,      // That remain of them; see grind_column.
    GRIND_LIMIT_ENTRIES = 4000000, // Also of functions, and of numbered names.
    GRIND_LIMIT_NAME = 1 << 20,    // In bytes.
};

// One of hprof's metrics. It may be the sum of several of Valgrind's events.
struct grind_column {
    const char *name;
    bool is_simulated; // Otherwise it is an event that hprof does not know, under the file's name for it.
};

// A function, or what Callgrind keeps apart of one: the calls under one chain of callers, or recursive ones.
struct grind_context {
    const char *object, *file; // NULL if unknown.
    const char *name;          // Of the function alone; NULL if unknown.
    uint32_t function;         // The first context of the same function.
    bool is_recursive;         // The function was already running when it was called.
};

// A context's own cost at one place; or its calls from there to another context, with all that they cost.
struct grind_entry {
    uint32_t context, callee; // The callee is GRIND_NONE for an own cost.
    const char *file;         // NULL if unknown.
    uint32_t line;
    uint64_t address, target; // At link time: of the instruction, and where it led. 0 if not recorded.
    uint64_t calls;
};

// What the lines above the costs say. Strings are NULL and numbers 0 where they say nothing.
struct grind_header {
    const char *creator, *command;
    const char *trigger; // Why Callgrind wrote this part of the run.
    uint32_t pid, part, thread;
    struct cache caches[CACHE_LEVELS];
};

// A zeroed one is empty. Equal strings are equal pointers.
struct grind_file {
    struct grind_header header; // Of the last text that was added.
    struct grind_column columns[GRIND_LIMIT_COLUMNS];
    uint32_t column_count;
    ARRAY(struct grind_context) contexts;
    ARRAY(struct grind_entry) entries;
    ARRAY(uint64_t) costs[GRIND_LIMIT_COLUMNS]; // By entry. A column adds up to less than 2^63.
    uint64_t sums[GRIND_LIMIT_COLUMNS];         // Of each whole column.
    bool has_calls;
    const char *damage; // NULL, or why the costs are not all there.

    struct string_pool strings;
    struct pair_map places, context_by_name, function_by_name, entry_by_place;
};

enum { GRIND_OPENING_SIZE = 16384 };
// Whether a file that starts with these bytes is in either format. Looks at GRIND_OPENING_SIZE at most.
bool grind_recognises(const void *data, size_t size);
// The same for a regular file.
bool grind_is_at(const char *path);

// Adds the costs in the text, which is untrusted, to those in *file. Errors name the line but not the file.
MUST_CHECK bool grind_add(struct grind_file *file, const struct text_file *text, struct error *err);
// Reads only as far as the costs. Sets `instructions` to those in the summary, if that comes before them.
MUST_CHECK bool grind_read_header(struct grind_file *file, const char *path, uint64_t *instructions,
                                  struct error *err);
void grind_free(struct grind_file *file);

#define AUTO_GRIND __attribute__((cleanup(grind_free))) struct grind_file
