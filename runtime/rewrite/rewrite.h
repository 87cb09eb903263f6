// rewrite.h: makes hot hooks cheap. A call of a hook that has run a few thousand times is rewritten into a
// jump to a stub that counts in place, or into nothing if counts are not wanted. Wherever that cannot be done
// safely the call stays, and counts as before. Signal-safe. docs/measurement.md has the rules.
#pragma once

// Puts every call back, and rewrites none from now on.
void rewrite_undo(void);
void rewrite_after_fork(void);
