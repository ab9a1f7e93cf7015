#include "cli/command.h"
#include "cli/session.h"
#include "view/cache.h"

#include <unistd.h>

enum {
    SECONDS_IN_DAY = 24 * 60 * 60
};

static bool is_chosen(const struct cached_build *build, const struct options *options)
{
    time_t days = options->cache.older_than;
    if (days && time(NULL) - build->recorded < days * SECONDS_IN_DAY)
        return false;
    vector_each(word, &options->arguments) {
        if (cached_build_matches(build, *word))
            return true;
    }
    return !options->arguments.count;
}

static struct error *run(const struct options *options, bool removes)
{
    SCOPED(cache_contents_deinit) struct cache_contents contents = {0};
    TRY(cache_contents_read(&contents));
    vector_keep_if(build, &contents.builds, is_chosen(build, options));
    cache_contents_settle(&contents);
    for (size_t i = 0; removes && i < contents.builds.count; i++)
        TRY(cached_build_remove(&contents, &contents.builds.items[i]));
    SCOPED_PAGE struct page page = {0};
    view_cache(&page, &contents, removes);
    struct output output = console_output(STDOUT_FILENO, options);
    return print_page(&output, options, &page);
}

static struct error *run_list(const struct options *options)
{
    return run(options, false);
}

static struct error *run_prune(const struct options *options)
{
    bool has_choice = options->arguments.count || options->cache.older_than;
    if (has_choice == options->cache.removes_all)
        return error_usage("say which builds to remove, by name or --older-than, or else --all");
    return run(options, true);
}

const struct command cache_command = {
    .name = "cache",
    .arguments = "[BUILD...]",
    .summary = "the binaries and source that recordings have kept",
    .description =
        "Lists the builds in ~/.debug, or $PERF_BUILDID_DIR, where hotloop and perf keep "
        "what was sampled. A BUILD is a file's name or path, a folder above it, or the "
        "start of a build-id. The same words after `cache prune` remove what is listed.",
    .examples =
        (const struct example[]){
            {"hotloop cache", "all builds, the last recorded first"},
            {"hotloop cache --older-than 30", "those that no recording of the last 30 days ran"},
            {0},
        },
    .option_groups = GROUP_CACHE | GROUP_HELP,
    .run = run_list,
};

const struct command cache_prune_command = {
    .name = "cache prune",
    .arguments = "[BUILD...]",
    .summary = "remove builds from the cache",
    .description = "Removes the builds that `hotloop cache` lists for the same words, with their "
                   "source. A recording of such a build then has names only while the original "
                   "file is unchanged. Nothing else ever removes a build.",
    .examples =
        (const struct example[]){
            {"hotloop cache prune --older-than 30", "what no recording of the last 30 days ran"},
            {"hotloop cache prune /tmp", "the builds that ran only in or below that folder"},
            {0},
        },
    .option_groups = GROUP_CACHE | GROUP_CACHE_PRUNE | GROUP_HELP,
    .run = run_prune,
};
