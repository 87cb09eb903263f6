// simulation.h: one run of a command under Valgrind, from its command line to a gmon_file. The caller starts
// the process and waits for it.
#pragma once
#include "analyzer/simulate/request.h"
#include "gmon/file.h"

struct simulation;

// Makes a private folder for Valgrind's files, and starts a thread that minds it and shows progress. Signals
// should be blocked. Borrows the command. `code_size` is its executable's, or 0 for a script.
MUST_CHECK bool simulation_begin(const struct simulation_request *request, char **command, uint64_t code_size,
                                 struct simulation **out, struct error *err);
// What to run in place of the command. It starts with "valgrind".
char **simulation_command(const struct simulation *simulation);
// A file name in the private folder, for output that nobody wants.
const char *simulation_waste_path(const struct simulation *simulation);
// Reads what the process and its descendants left. Sets *out to a file for gmon_file_free, or to NULL if they
// were killed too early. Fails if Valgrind itself did, giving the cause and the remedy.
MUST_CHECK bool simulation_gather(struct simulation *simulation, const struct gmon_outcome *outcome,
                                  struct gmon_file **out, struct error *err);
// Removes the folder.
void simulation_free(struct simulation *simulation);
