/* hprof.h: what a profiled program can call. These are glibc's functions, so a program that uses them also
 * links without hprof. */
#ifndef HPROF_H
#define HPROF_H
#include <sys/gmon.h> /* _mcleanup stops and saves at once; monstartup then carries on. */

#ifdef __cplusplus
extern "C" {
#endif

/* With 0, pauses counting and sampling in the whole process; with anything else, resumes. Does not nest. */
void moncontrol(int on);

#ifdef __cplusplus
}
#endif
#endif
