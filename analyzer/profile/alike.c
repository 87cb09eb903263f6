#include "analyzer/profile/alike.h"
#include "analyzer/grind/file.h"
#include "analyzer/profile/namesakes.h"
#include "analyzer/symbols/perf_map.h"

// Each is read once, since it may be a pipe. Valgrind's files stay NULL.
static bool read_files(const struct profile_request *request, struct gmon_file **files, struct error *err)
{
    for (size_t i = 0; i < request->path_count; i++) {
        if (grind_is_at(request->paths[i]))
            continue;
        if (!gmon_load(request->paths[i], (struct gmon_target){.pointer_size = sizeof(void *)}, &files[i],
                       err))
            return false;
        if (!files[i]->from_hprof)
            return error_set(err,
                             "%s is a classic gprof file, which has no function names of its own\n"
                             "Record both sides with: hprof run -o FILE ./PROGRAM",
                             request->paths[i]);
        perf_map_name_frames(files[i]);
    }
    return true;
}

static bool has_its_build(const struct profile *profile)
{
    ARRAY_EACH (module, profile->modules)
        if (!module->is_system && module->state != PROFILE_MODULE_FOUND)
            return false;
    return true;
}

static bool has_recorded_lines(const struct profile_request *request)
{
    for (size_t i = 0; i < request->path_count; i++) {
        bool has = false;
        for (size_t j = 0; request->files[i] && j < request->files[i]->process_count; j++)
            for (size_t k = 0; !has && k < request->files[i]->processes[j].location_count; k++)
                has = request->files[i]->processes[j].locations[k].line;
        if (!has)
            return false;
    }
    return true;
}

// Valgrind knows no inlined functions.
static bool has_valgrinds_file(const struct profile_request *request)
{
    for (size_t i = 0; i < request->path_count; i++)
        if (!request->files[i])
            return true;
    return false;
}

// What only the executable knew of the build is kept.
static bool load_again(const struct profile_request *request, struct profile **profile, struct error *err)
{
    struct profile_request again = *request;
    again.earlier = *profile;
    struct profile *loaded;
    if (!profile_load(&again, &loaded, err))
        return false;
    profile_free(*profile);
    *profile = loaded;
    return true;
}

static bool load_both(struct profile_request requests[2], struct profile *out[2], struct error *err)
{
    if (!profile_load(&requests[0], &out[0], err) || !profile_load(&requests[1], &out[1], err))
        return false;
    bool recorded_names = !has_its_build(out[0]) || !has_its_build(out[1]);
    bool no_inlines =
        has_valgrinds_file(&requests[0]) || has_valgrinds_file(&requests[1]) ||
        !profile_program(out[0])->has_lines || !profile_program(out[1])->has_lines ||
        (recorded_names && !(has_recorded_lines(&requests[0]) && has_recorded_lines(&requests[1])));
    for (int side = 0; side < 2; side++) {
        bool changes = (recorded_names && has_its_build(out[side])) ||
                       (no_inlines && profile_program(out[side])->has_lines);
        requests[side].recorded_names = recorded_names;
        requests[side].no_inlines |= no_inlines;
        if (changes && !load_again(&requests[side], &out[side], err))
            return false;
    }
    return true;
}

bool profile_load_alike(const struct profile_request requests[2], struct profile *out[2], struct error *err)
{
    size_t count = requests[0].path_count + requests[1].path_count;
    AUTO_FREE struct gmon_file **files = xcalloc(count, sizeof(void *));
    struct profile_request own[2] = {requests[0], requests[1]};
    bool ok = true;
    for (int side = 0; side < 2; side++) {
        struct gmon_file **first = side ? files + requests[0].path_count : files;
        own[side].list_inlined = true;
        if (!own[side].files) {
            own[side].files = first;
            ok = ok && read_files(&own[side], first, err);
        }
        out[side] = NULL;
    }
    ok = ok && load_both(own, out, err);
    if (ok)
        namesakes_label(out, 2);
    for (size_t i = 0; i < count; i++)
        gmon_file_free(files[i]);
    for (int side = 0; !ok && side < 2; side++)
        profile_free(out[side]);
    return ok;
}
