#include "query/match.h"

#include "base/buffer.h"
#include "base/sort.h"
#include "base/text.h"
#include "format/jit/v8_name.h"
#include "query/frames.h"

// Where the parameters begin: at the parenthesis that the last one closes. Also leaves out what a
// compiler adds to the name of a copy, such as ".constprop.0".
static size_t length_before_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || strstr(close, "::") || strchr(close, '>'))
        return strchr(name, ' ') || strstr(name, "::") ? strlen(name) : strcspn(name, ".@");
    int depth = 0;
    for (const char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return at - name;
    }
    return strlen(name);
}

size_t name_length_without_parameters(const char *name)
{
    size_t length = length_before_parameters(name);
    return name[length] == '(' ? length : strlen(name);
}

static void add_without_templates(struct buffer *plain, const char *name, size_t length)
{
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        if (depth == 0 && text_starts_with(name + i, "operator")) {
            buffer_add(plain, name + i, length - i);
            return;
        }
        depth += name[i] == '<';
        if (depth == 0)
            buffer_add_char(plain, name[i]);
        depth -= name[i] == '>' && depth > 0;
    }
}

static bool ends_with_components(const char *name, size_t length, const char *pattern)
{
    size_t pattern_length = strlen(pattern);
    if (!pattern_length || length < pattern_length)
        return false;
    size_t start = length - pattern_length;
    return memcmp(name + start, pattern, pattern_length) == 0 &&
           (start == 0 || strchr(": .", name[start - 1]));
}

// V8 wraps the name of a function in that of its tier and its script.
static bool is_v8_function(const char *pattern, const char *raw_name)
{
    struct v8_name parts;
    return raw_name && v8_name_parse(raw_name, &parts) &&
           ends_with_components((const char *)parts.function.data, parts.function.size, pattern);
}

enum match match_name(const char *pattern, const char *raw_name, const char *name)
{
    if (raw_name && text_equals(pattern, raw_name))
        return MATCH_RAW_NAME;
    if (!name)
        return MATCH_NONE;
    size_t length = length_before_parameters(name);
    bool is_mangled = name[length] == '(';
    if (text_equals(pattern, name) ||
        (is_mangled && strlen(pattern) == length && text_starts_with(name, pattern)))
        return MATCH_NAME;

    SCOPED_BUFFER struct buffer plain = {0};
    add_without_templates(&plain, name, length);
    if (ends_with_components(name, strlen(name), pattern) ||
        ends_with_components(name, length, pattern) ||
        ends_with_components(plain.items, plain.count, pattern) ||
        is_v8_function(pattern, raw_name))
        return MATCH_LAST_COMPONENTS;
    return strstr(name, pattern) ? MATCH_SUBSTRING : MATCH_NONE;
}

static bool holds_address(const struct function *function, const char *pattern)
{
    if (!text_starts_with(pattern, "0x"))
        return false;
    char *end = NULL;
    uint64_t address = strtoull(pattern, &end, 16);
    return !*end && address - function->symbol.start < function->symbol.size;
}

// An address is all the name that unnamed code has, so it stands for each version of that.
static bool is_at_address(const struct frames *frames, uint32_t routine, const char *pattern)
{
    const struct function *function = routine_entry(frames, routine);
    if (holds_address(function, pattern))
        return true;
    if (function->symbol.raw_name || !routine_is_function(frames, routine))
        return false;
    uint32_t leader = profile_function_leader(frames->profile, routine);
    return holds_address(routine_entry(frames, leader), pattern);
}

// `takes_image` may be NULL.
static enum match match_among(const struct frames *frames, const bool *takes_image,
                              const char *pattern, id_list *routines)
{
    size_t earlier_count = routines->count;
    enum match best = MATCH_NONE;
    for (uint32_t id = 0; id < frames_routine_count(frames); id++) {
        const struct function *function = routine_entry(frames, id);
        if (takes_image && !takes_image[function->image])
            continue;
        // Nothing that needs demangling can equal a raw name.
        const char *name = best < MATCH_RAW_NAME ? routine_label(frames, id) : NULL;
        enum match match = is_at_address(frames, id, pattern)
                               ? MATCH_RAW_NAME
                               : match_name(pattern, function->symbol.raw_name, name);
        if (match > best) {
            best = match;
            routines->count = earlier_count;
        }
        if (match == best && match != MATCH_NONE)
            vector_push(routines, id);
    }
    return best;
}

enum match match_functions(const struct selection *selection, const char *pattern,
                           id_list *functions)
{
    struct frames without_inlined = {selection->profile};
    return match_among(&without_inlined, selection->takes_image, pattern, functions);
}

enum match match_routines(const struct selection *selection, const char *pattern, id_list *routines)
{
    const struct frames *frames = selection_frames(selection);
    SCOPED_VECTOR id_list found = {0};
    SCOPED_MAP MAP(struct { uint32_t key; }) leaders = {0};
    enum match best = match_among(frames, NULL, pattern, &found);
    vector_each(id, &found)
        map_entry(&leaders, routine_is_function(frames, *id)
                                ? profile_function_leader(selection->profile, *id)
                                : *id);
    vector_each(leader, &leaders)
        vector_push(routines, leader->key);
    return best;
}

// Without scopes, templates or parameters.
static const char *last_component(const char *name, struct buffer *scratch)
{
    scratch->count = 0;
    add_without_templates(scratch, name, length_before_parameters(name));
    const char *plain = buffer_string(scratch), *last = plain + scratch->count;
    while (last > plain && !strchr(": ", last[-1]))
        last--;
    return last;
}

// What was asked for may be hidden in code that has no names.
static void add_unnamed_share(struct buffer *text, const struct selection *selection)
{
    static const double least_share = 0.01;
    SCOPED_FREE struct cost *costs = selection_function_costs(selection);
    struct cost unnamed = {0};
    for (uint32_t id = 0; id < selection->profile->functions.count; id++) {
        if (!selection->profile->functions.items[id].symbol.raw_name)
            cost_add(&unnamed, costs[id]);
    }
    double share = cost_share(unnamed, selection_total(selection));
    if (share >= least_share)
        buffer_add_format(text, "; %.0f%% of the cost has no name, and `hotloop info` says why",
                          100 * share);
}

struct error *match_error(const struct selection *selection, const char *pattern)
{
    enum {
        MOST_SUGGESTED = 4
    };
    struct profile *profile = selection->profile;
    SCOPED_BUFFER struct buffer scratch = {0}, wanted = {0}, nearest = {0};
    const char *wanted_name = last_component(pattern, &wanted);
    SCOPED_VECTOR VECTOR(struct sort_item) ranking = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const char *name = profile_function_name(profile, id);
        if (name && selection->takes_image[profile->functions.items[id].image])
            vector_push(
                &ranking,
                (struct sort_item){text_distance(wanted_name, last_component(name, &scratch)), id});
    }
    if (!ranking.count)
        return error_create("no sampled function matches \"%s\": none has a name; `hotloop info` "
                            "says what is missing",
                            pattern);
    sort_by_key(ranking.items, ranking.count);
    SCOPED(string_pool_deinit) struct string_pool names = {0}; // overloads look alike
    for (size_t i = 0; i < ranking.count && names.strings.count < MOST_SUGGESTED; i++) {
        const char *name = profile_function_name(profile, ranking.items[i].index);
        scratch.count = 0;
        add_without_templates(&scratch, name, length_before_parameters(name));
        string_pool_add_string(&names, buffer_string(&scratch));
    }
    vector_each(name, &names.strings)
        buffer_add_format(&nearest, "%s%s", nearest.count ? ", " : "", name->text);
    if (selection->series.count) // --focus is matched before any series is chosen
        add_unnamed_share(&nearest, selection);
    return error_create("no sampled function matches \"%s\"; the nearest are %s", pattern,
                        buffer_string(&nearest));
}
