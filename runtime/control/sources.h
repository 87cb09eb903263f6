// sources.h: tells every source of the moments that concern the whole process.
#pragma once

// At the start, while the process has one thread. Not signal-safe.
void sources_start(void);
// The rest are signal-safe, and run with signals blocked.
void sources_fork(void);  // In the child, before the store is emptied.
void sources_reset(void); // With the store's lock, before it forgets; perhaps in the watcher.
void sources_stop(void);  // Before the last save, though the process may yet live on.
