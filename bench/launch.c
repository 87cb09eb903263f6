// Runs a command, and writes its CPU seconds and the peak KiB of its largest process to a file.
// A child's peak starts at its parent's size, so the parent has to be smaller than a Python interpreter.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pid_t child = argc > 2 ? fork() : -1;
    if (child == 0) {
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    FILE *out;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || !(out = fopen(argv[1], "w")))
        return 125;
    long seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec;
    long microseconds = usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    fprintf(out, "%f %ld\n", (double)seconds + (double)microseconds / 1e6, usage.ru_maxrss);
    return fclose(out) != 0 || status != 0;
}
