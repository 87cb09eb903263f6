/* hprof.h: lets a C or C++ program steer its own profile. See hprof(3).
 *
 * There is nothing to link. The calls reach hprof's runtime if it is linked in or `hprof run` has loaded it,
 * and otherwise do nothing. All may be called from any thread, and keep errno. */
#ifndef HPROF_H
#define HPROF_H
#include <stddef.h>
#include <sys/gmon.h> /* glibc's monstartup and _mcleanup, which the runtime also answers. */

#ifdef __cplusplus
extern "C" {
#endif

/* Names that end in an underscore are private. A request travels through a profiling hook that glibc defines
 * as doing nothing and that the runtime replaces, so it arrives from programs and plug-ins however they are
 * linked. */
#define HPROF_MAGIC_ "\377hprof\1"
enum { HPROF_START_ = 1, HPROF_STOP_, HPROF_RESET_, HPROF_DUMP_, HPROF_BEGIN_, HPROF_END_, HPROF_RECORDING_ };

struct hprof_request_ {
    char magic[8];
    int what, result;
    const char *text;
    size_t size; /* -1 if the text ends in NUL. */
};

void hprof_deliver_(void *request) __asm__("_dl_mcount_wrapper_check") __attribute__((__weak__));

#define HPROF_INLINE_ \
    __inline__ __attribute__((__always_inline__, __no_instrument_function__, __artificial__))

static HPROF_INLINE_ int hprof_ask_(int what, const char *text)
{
    struct hprof_request_ request = {HPROF_MAGIC_, 0, -1, 0, ~(size_t)0};
    request.what = what;
    request.text = text;
    if (hprof_deliver_)
        hprof_deliver_(&request);
    return request.result;
}

/* glibc's way to pause, with 0, and to resume. It also works with glibc's own profiler. */
void moncontrol(int on);

/* Resume and pause counting and sampling in the whole process. They do not nest. */
static HPROF_INLINE_ void hprof_start(void)
{
    hprof_ask_(HPROF_START_, 0);
}

static HPROF_INLINE_ void hprof_stop(void)
{
    hprof_ask_(HPROF_STOP_, 0);
}

/* 1 if the runtime is present and not paused; else 0. */
static HPROF_INLINE_ int hprof_is_recording(void)
{
    return hprof_ask_(HPROF_RECORDING_, 0) > 0;
}

/* Forgets all that this process has measured so far. */
static HPROF_INLINE_ void hprof_reset(void)
{
    hprof_ask_(HPROF_RESET_, 0);
}

/* Writes what this process has measured so far to `path`, or with NULL to the run's own profile, and carries
 * on. Returns 0, or -1 if nothing was written. */
static HPROF_INLINE_ int hprof_dump(const char *path)
{
    return hprof_ask_(HPROF_DUMP_, path);
}

/* The calling thread's time between these appears in reports under `name`, which is copied. Regions nest. */
static HPROF_INLINE_ void hprof_region_begin(const char *name)
{
    hprof_ask_(HPROF_BEGIN_, name);
}

static HPROF_INLINE_ void hprof_region_end(void)
{
    hprof_ask_(HPROF_END_, 0);
}

#ifdef __cplusplus
}

namespace hprof
{
/* A region that ends with its scope: hprof::region solving("solve"); */
class region
{
  public:
    HPROF_INLINE_ explicit region(const char *name)
    {
        hprof_region_begin(name);
    }
    HPROF_INLINE_ ~region()
    {
        hprof_region_end();
    }

  private:
    region(const region &);
    region &operator=(const region &);
};
} /* namespace hprof */
#endif
#endif
