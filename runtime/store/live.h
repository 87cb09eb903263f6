// live.h: this process's own store. What hprof run shares with the runtime does not include this.
#pragma once
#include "runtime/store/store.h"

extern struct store store;
extern struct block_store block_store;
extern THREAD_LOCAL struct thread *this_thread; // NULL until the runtime has met the thread.
