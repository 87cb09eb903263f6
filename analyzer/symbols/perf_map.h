// perf_map.h: names code that a program generated, from the /tmp/perf-PID.map that just-in-time compilers
// write: a line for each function, with its start and size in hexadecimal and then its name.
#pragma once
#include "gmon/file.h"

// Moves the frames that a process's map covers into a new module, whose symbols the file then carries. Does
// nothing where there is no map, where it is another process's, or where this has been done.
void perf_map_name_frames(struct gmon_file *file);
