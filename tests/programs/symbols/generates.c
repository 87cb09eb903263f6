// Generates two functions of x86-64 code, names them in a perf map, runs them, and prints the map's path.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// push %rbp; mov %rsp,%rbp; 1: dec %rdi; jne 1b; pop %rbp; ret
static const unsigned char loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

__attribute__((noinline)) static void enter(char *code)
{
    for (int i = 0; i < 100; i++)
        ((void (*)(long))code)(1000000);
}

int main(void)
{
    char path[64], *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    memcpy(code + 64, loop, sizeof loop);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map || mprotect(code, 4096, PROT_READ | PROT_EXEC) != 0)
        return 1;
    fprintf(map, "%lx 100 replaced\n\nno entry\n", (long)code);
    fprintf(map, "%lx b script.outer\r\n%p 0xb JS:*inner loop.js:3 \n%lx", (long)code, code + 64, (long)code);
    fclose(map);
    enter(code);
    enter(code + 64);
    return puts(path) < 0;
}
