// rights.h: lets the watcher see that the program has given up a right that the watcher still has.
// Signal-safe.
#pragma once

enum rights {
    RIGHTS_SAME,
    RIGHTS_CHANGED,  // Its user, groups, capabilities or root folder. Also if it has ended.
    RIGHTS_FILTERED, // It has restricted its system calls, and might be killed for starting another watcher.
};

enum rights rights_compare(int pid);
