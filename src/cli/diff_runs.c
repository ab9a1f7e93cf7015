#include "cli/diff_runs.h"

#include "base/string_pool.h"
#include "cli/arguments.h"
#include "query/open_profile.h"

// A copy of a run would pass for a second one that agrees with it.
static struct error *check_runs_differ(const char *const *paths, size_t count)
{
    SCOPED(string_pool_deinit) struct string_pool resolved = {0};
    for (size_t i = 0; i < count; i++) {
        SCOPED_FREE char *path = realpath(paths[i], NULL);
        string_pool_add_string(&resolved, path ? path : paths[i]);
        if (resolved.strings.count <= i)
            return error_usage("%s is given twice on one side; each must be a run of its own",
                               paths[i]);
    }
    return NULL;
}

// A side that no option gives takes the next argument, or else the last of the other side's
// recordings, as in `--old a1.data a2.data b.data`.
static struct error *list_sides(struct diff_runs *runs, const struct options *options)
{
    string_list sides[] = {options->old_inputs, options->new_inputs}; // borrowed
    string_list words = options->arguments;
    for (size_t side = 0; side < ARRAY_LENGTH(sides); side++) {
        if (sides[side].count)
            continue;
        bool has_word = words.count && (classify_word(words.items[0]) == WORD_MISSING_RECORDING ||
                                        word_is_recording(words.items[0]));
        if (!has_word && sides[!side].count > 1) {
            sides[side] = (string_list){&sides[!side].items[--sides[!side].count], 1};
            continue;
        }
        if (!words.count)
            return error_usage("diff needs an old and a new recording");
        sides[side] = (string_list){words.items++, 1};
        words.count--;
    }
    if (words.count > 1)
        return error_usage(
            "diff takes two recordings and a symbol; give more with --old and --new");
    runs->symbol = words.count ? words.items[0] : NULL;
    runs->old_count = sides[0].count;
    for (size_t side = 0; side < ARRAY_LENGTH(sides); side++) {
        TRY(check_runs_differ(sides[side].items, sides[side].count));
        vector_each(path, &sides[side])
            vector_push(&runs->paths, *path);
    }
    return NULL;
}

// Recording twice leaves the default recordings. A lone argument, as in `diff multiply`, is a
// symbol of those.
struct error *diff_runs_from_arguments(struct diff_runs *runs, const struct options *options)
{
    const char *only = options->arguments.count == 1 ? options->arguments.items[0] : NULL;
    bool is_symbol = only && !word_is_file(only) && word_is_file(DEFAULT_RECORDING ".old");
    if ((options->arguments.count && !is_symbol) || options->old_inputs.count ||
        options->new_inputs.count)
        return list_sides(runs, options);
    vector_push(&runs->paths, DEFAULT_RECORDING ".old");
    vector_push(&runs->paths, DEFAULT_RECORDING);
    runs->old_count = 1;
    runs->symbol = only;
    return NULL;
}

void diff_runs_deinit(struct diff_runs *runs)
{
    vector_deinit(&runs->paths);
}
