// complain.h: one line on standard error. Signal-safe; call it with signals blocked.
#pragma once
#include <stddef.h>

// Notes what standard error is. If the program later puts a file of its own there, nothing is written to it.
void complain_start(void);
void complain(const char *const *parts, size_t count);

#define COMPLAIN(...) \
    complain((const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))
