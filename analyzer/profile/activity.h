// activity.h: tells from a stack's names whether a thread works, or is in a lock, a barrier or MPI. It needs
// only the names that libraries export, so they may be stripped.
#pragma once
#include "analyzer/profile/profile.h"

enum parallel_library { NO_PARALLEL_LIBRARY, LIBRARY_GOMP, LIBRARY_OMP, LIBRARY_TBB, LIBRARY_MPI };

// What a call of one function means.
struct function_role {
    enum profile_activity activity : 8;
    enum parallel_library library : 8;
    bool is_users;
    bool is_polling; // A function of the system's that waiting loops call, such as sched_yield.
    bool is_known;
};

struct function_role activity_role_of(const struct profile *profile, const struct profile_function *function);
// Sets the node's `activity` and `is_in_team`. `outer` is the role of its parent's function.
void activity_classify(struct profile_node *node, struct function_role role,
                       const struct profile_node *parent, struct function_role outer);
