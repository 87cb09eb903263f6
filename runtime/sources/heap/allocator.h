// allocator.h: puts wrappers around the functions of whichever allocator the program uses.
#pragma once

// Not signal-safe; call it at the start. Returns why the allocator cannot be watched, or NULL.
const char *allocator_watch(void);
