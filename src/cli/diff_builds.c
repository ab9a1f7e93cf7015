#include "cli/diff_builds.h"

#include "archive/unpack.h"
#include "base/text.h"
#include "query/open_profile.h"

// What a recording's first pass says ran. All are hashes.
struct signature {
    uint64_t events;
    MAP(struct signed_file {
        uint64_t key;      // its path
        uint64_t build_id; // zero if unknown, as perf leaves it for a file without samples
        uint64_t identity;
    }) files;
};

static uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static void sign_image(struct signature *signature, const struct image_origin *origin)
{
    if (origin->kind == IMAGE_GENERATED || origin->kind == IMAGE_ANONYMOUS)
        return;
    struct signed_file *file = map_entry(&signature->files, hash_text(origin->path));
    if (origin->build_id.size)
        file->build_id += hash_bytes(origin->build_id.bytes, origin->build_id.size);
    file->identity += origin->fingerprint.content
                          ? origin->fingerprint.content
                          : hash_bytes(&origin->identity, sizeof origin->identity);
}

// False for a run that must be read alone. A stream can be read only once, an archive has files of
// its own, and each run's generated code has its own listings.
static bool sign_run(struct signature *signature, const char *path, const struct options *options,
                     bool has_listings)
{
    SCOPED(file_unmap) struct mapped_file file = {0};
    if (text_equals(path, "-") || !file_map(path, &file) || archive_recognises(file.bytes))
        return false;
    SCOPED(open_profile_deinit) struct open_profile open;
    struct input_request request = {
        .inputs = {&path, 1}, .paths = &options->paths, .jobs = options->jobs};
    struct error *error = open_profile_read(&open, &request, NULL);
    if (error) {
        error_destroy(error); // it comes again when the run is read
        return false;
    }
    const struct catalog *catalog = &open.recording.catalog;
    vector_each(event, &catalog->events)
        signature->events += hash_text(event->name);
    for (uint32_t image = 0; image < catalog->images.images.count; image++)
        sign_image(signature, image_set_origin(&catalog->images, image));
    return !has_listings || !open.recording.inputs.items[0]->jit_sources.count;
}

// If the run fits the build, that learns the build-ids which it lacked.
static bool join_build(struct signature *build, const struct signature *run)
{
    if (build->events != run->events || build->files.count != run->files.count)
        return false;
    vector_each(file, &run->files) {
        const struct signed_file *known = map_find(&build->files, file->key);
        if (!known || (known->build_id && file->build_id ? known->build_id != file->build_id
                                                         : known->identity != file->identity))
            return false;
    }
    vector_each(file, &run->files) {
        if (file->build_id)
            map_entry(&build->files, file->key)->build_id = file->build_id;
    }
    return true;
}

// Gives the number of builds so far.
static uint32_t find_builds_of_side(const char *const *paths, size_t count, uint32_t first_build,
                                    const struct options *options, bool has_listings,
                                    uint32_t *builds)
{
    // With --time each run has a span of its own.
    bool may_share = count > 1 && count <= MAX_INPUTS_APART && !options->time_range;
    SCOPED_VECTOR VECTOR(struct signature) known = {0};
    for (size_t run = 0; run < count; run++) {
        struct signature own = {0};
        bool shares = may_share && sign_run(&own, paths[run], options, has_listings);
        size_t build = shares ? 0 : known.count;
        while (build < known.count && !join_build(&known.items[build], &own))
            build++;
        builds[run] = first_build + build;
        if (build < known.count || !shares)
            map_deinit(&own.files);
        if (build == known.count)
            vector_push(&known, shares ? own : (struct signature){0});
    }
    vector_each(signature, &known)
        map_deinit(&signature->files);
    return first_build + known.count;
}

uint32_t *diff_find_builds(const struct diff_runs *runs, const struct options *options)
{
    size_t old_count = runs->old_count;
    uint32_t *builds = allocate_ids(runs->paths.count);
    uint32_t old_builds =
        find_builds_of_side(runs->paths.items, old_count, 0, options, runs->symbol, builds);
    find_builds_of_side(runs->paths.items + old_count, runs->paths.count - old_count, old_builds,
                        options, runs->symbol, builds + old_count);
    return builds;
}
