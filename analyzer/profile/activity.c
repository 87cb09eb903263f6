#include "analyzer/profile/activity.h"
#include "analyzer/util/text.h"

#include <fnmatch.h>

// These match a name after bare_name.
static const char locks[] =
    "@(pthread_mutex_?(timed|clock|un)lock*|pthread_rwlock_*lock*|lll_lock_w*|mtx_?(timed|un)lock|"
    "GOMP_@(critical|atomic)_*|omp_?(un)set_?(nest_)lock*|kmpc_?(end_)critical*)";
static const char spin_locks[] = "@(pthread_spin_lock|tbb::*spin_mutex::lock|tbb::*atomic_backoff::*pause)";
static const char waits_for_others[] =
    "@(pthread_@(cond_*wait|*join|barrier_wait)*|?(new_)sem_?(timed|clock)wait*|cnd_?(timed)wait|thrd_join|"
    "wait?(pid|id|3|4)|std::@(thread::join|condition_variable::*wait*|*futex_wait*|*__platform_wait*))";
static const char polls[] =
    "@(sched_yield|clock_gettime|gettimeofday|syscall|poll|epoll_wait|usleep|nanosleep|"
    "pthread_@(mutex|cond|spin)_*)";

// The calls of OpenMP and TBB that hand out work or memory. Their other calls wait, or start and end a team.
static const char scheduling[] =
    "@(GOMP_@(loop_*start|loop_*next|sections*_start|sections_next|single_start|task|alloc|free)|omp_*|"
    "kmpc_@(for_static|dispatch|atomic|omp_task_alloc|global_thread_num|alloc|free)*|kmpc_omp_task|"
    "tbb::detail::r1::@(spawn|*allocate*|initialize|destroy|execution_slot|is_group_execution_cancelled))";
// These two match in any case, for Fortran. With MPI_I..., a transfer only begins.
static const char mpi_starts[] = "?(p|o)mpi_@(init|finalize)*";
static const char mpi_local[] =
    "?(p|o)mpi_@(i@(send|ssend|recv|bcast|reduce|all|gather|scatter|barrier)|wtime|?(un)pack|type_|file_|"
    "comm_@(rank|size)|cart_|get_count|reduce_local|start)*";

// Without the prefixes that glibc's debug information shows, as in __GI___lll_lock_wait.
static const char *bare_name(const char *name)
{
    name += starts_with(name, "__GI_") ? strlen("__GI_") : 0;
    return name + strspn(name, "_");
}

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool matches_any_case(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// By the library's file, or in a static program by the function's prefix.
static enum parallel_library library_of(const char *file, const struct profile_function *function)
{
    static const struct {
        const char *files, *functions;
    } libraries[] = {
        [LIBRARY_GOMP] = {"libgomp[-.]*", "@(GOMP|gomp)_*"},
        [LIBRARY_OMP] = {"lib?(i)omp[-.5]*", "__kmp*"},
        [LIBRARY_TBB] = {"libtbb?(_debug)[-.]*", "tbb::detail::r1::*"},
        [LIBRARY_MPI] = {"libmpi@([-._]|ch|fort|cxx)*", "PMPI_*"},
    };
    for (enum parallel_library i = LIBRARY_GOMP; i <= LIBRARY_MPI; i++)
        if (matches(libraries[i].files, file))
            return i;
    for (enum parallel_library i = LIBRARY_GOMP; i <= LIBRARY_MPI; i++)
        if (matches(libraries[i].functions, function->name))
            return i;
    return NO_PARALLEL_LIBRARY;
}

static enum profile_activity activity_of(const char *name, enum parallel_library library)
{
    if (library == LIBRARY_MPI)
        return matches_any_case(mpi_starts, name)  ? ACTIVITY_STARTING_MPI
               : matches_any_case(mpi_local, name) ? ACTIVITY_MESSAGING
                                                   : ACTIVITY_AWAITING_MESSAGE;
    if (matches(locks, name))
        return ACTIVITY_LOCKING;
    if (matches(spin_locks, name))
        return ACTIVITY_SPIN_LOCKING;
    if (library)
        return matches(scheduling, name) ? ACTIVITY_WORKING : ACTIVITY_SYNCHRONISING;
    return matches(waits_for_others, name) ? ACTIVITY_SYNCHRONISING : ACTIVITY_WORKING;
}

struct function_role activity_role_of(const struct profile *profile, const struct profile_function *function)
{
    struct function_role role = {.is_known = true};
    if (function->module == PROFILE_NONE)
        return role;
    const struct profile_module *module = &profile->modules.items[function->module];
    // Source lines of its own show a function to be the user's, whatever it is called.
    if (function->is_library || !function->file || !module->is_executable) {
        role.library = library_of(lbasename(module->path), function);
        role.activity = activity_of(bare_name(function->name), role.library);
        role.is_polling = matches(polls, bare_name(function->name));
    }
    role.is_users = !function->is_library && !role.library && !role.activity;
    return role;
}

static enum profile_activity activity_under(enum profile_activity outer_activity, struct function_role outer,
                                            struct function_role role)
{
    if (activity_is_mpi(outer_activity))
        return outer_activity;
    if (role.is_users)
        return ACTIVITY_WORKING;
    // A team's library calls the team's work, which may be another library's function, or jump to one.
    if (outer.library && !role.library)
        return role.is_polling || role.activity ? outer_activity : ACTIVITY_WORKING;
    if (outer.library)
        return role.activity == ACTIVITY_LOCKING || activity_is_mpi(role.activity) ? role.activity
                                                                                   : outer_activity;
    return outer_activity ?: role.activity;
}

void activity_classify(struct profile_node *node, struct function_role role,
                       const struct profile_node *parent, struct function_role outer)
{
    node->activity = activity_under(parent->activity, outer, role);
    node->is_in_team = parent->is_in_team || (role.library && role.library != LIBRARY_MPI);
}
