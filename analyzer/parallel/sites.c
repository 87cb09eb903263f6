#include "analyzer/parallel/sites.h"

uint32_t *sites_of_nodes(const struct profile *profile)
{
    uint32_t *sites = xcalloc(profile->nodes.count, sizeof *sites);
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_function *function = &profile->functions.items[node->function];
        bool is_users =
            !function->is_library && function->kind != PROFILE_REGION && node->activity == ACTIVITY_WORKING;
        sites[i] = is_users ? i : sites[node->parent];
    }
    return sites;
}
