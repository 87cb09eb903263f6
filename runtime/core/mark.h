#pragma once
#include <elf.h>

struct runtime_mark {
    Elf64_Nhdr header;
    char owner[8];
};

extern const struct runtime_mark __hprof_runtime;
