// requests.h: the watcher's side of base/snapshot.h.
#pragma once

// A descriptor that becomes readable when there is a request, or -errno.
long requests_open(void);
// Call while no other save can begin.
void requests_serve(long fd);
