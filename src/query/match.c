#include "query/match.h"

#include "base/buffer.h"
#include "base/sort.h"
#include "base/text.h"
#include "code/image/function_names.h"
#include "code/image/symbol_search.h"
#include "code/names/name_suffix.h"
#include "code/symbols/symbol_table.h"
#include "format/jit/quirks.h"
#include "query/frames.h"

// Where the parameters begin: at the parenthesis that the last one closes. A name without any ends
// before a stub's "@plt".
static size_t length_before_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || strstr(close, "::") || strchr(close, '>'))
        return symbol_name_length(name);
    int depth = 0;
    for (const char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return at[-1] == '.' ? strlen(name) : (size_t)(at - name); // Go's receiver is none
    }
    return strlen(name);
}

size_t name_length_without_parameters(const char *name)
{
    size_t length = length_before_parameters(name);
    return name[length] == '(' ? length : strlen(name);
}

const char *name_without_return_type(const char *name)
{
    const char *start = name, *end = name + name_length_without_parameters(name);
    int depth = 0;
    for (const char *at = name; *end && at < end && !text_starts_with(at, "operator"); at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        start = depth == 0 && *at == ' ' ? at + 1 : start;
    }
    return start + strspn(start, "<&");
}

// Also makes "List.Push" of Go's "(*List[int]).Push".
static void add_without_templates(struct buffer *plain, const char *name, size_t length)
{
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        if (depth == 0 && text_starts_with(name + i, "operator")) {
            buffer_add(plain, name + i, length - i);
            return;
        }
        depth += name[i] == '<' || name[i] == '[';
        if (depth == 0 && !strchr("(*)", name[i]))
            buffer_add_char(plain, name[i]);
        depth -= (name[i] == '>' || name[i] == ']') && depth > 0;
    }
}

static bool ends_with_components(const char *name, size_t length, const char *pattern)
{
    size_t pattern_length = strlen(pattern);
    if (!pattern_length || length < pattern_length)
        return false;
    size_t start = length - pattern_length;
    return memcmp(name + start, pattern, pattern_length) == 0 &&
           (start == 0 || strchr(": ./", name[start - 1]));
}

// A JIT compiler may wrap a function's name in those of its tier and its script.
static bool is_jit_function(const char *pattern, const char *raw_name)
{
    struct bytes function;
    return raw_name && jit_source_name(raw_name, &function) &&
           ends_with_components((const char *)function.data, function.size, pattern);
}

// Python's "py::Parser.parse:/srv/parser.py".
static bool is_python_function(const char *pattern, const char *name)
{
    const char *script = text_starts_with(name, "py::") ? strchr(name + strlen("py::"), ':') : NULL;
    return script && script[1] != ':' && ends_with_components(name, script - name, pattern);
}

// Fortran's compilers add an underscore to a procedure that is in no module.
static bool is_fortran_procedure(const char *pattern, const char *name, size_t length)
{
    return length == strlen(pattern) + 1 && name[length - 1] == '_' &&
           text_starts_with(name, pattern);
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
        is_jit_function(pattern, raw_name) || is_python_function(pattern, name) ||
        is_fortran_procedure(pattern, name, length))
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

// glibc's memcpy is "__memcpy_avx_unaligned_erms" or another, as the loader chooses.
static bool implements_ifunc(const struct image *image, const char *raw_name, const char *pattern)
{
    return text_starts_with(raw_name, "__") && text_starts_with(raw_name + 2, pattern) &&
           raw_name[2 + strlen(pattern)] == '_' && image_has_ifunc(image, pattern);
}

void routine_list_raw_names(const struct frames *frames, uint32_t routine, string_list *raw_names)
{
    const struct profile *profile = frames->profile;
    const struct function *function = routine_entry(frames, routine);
    const struct image *image = profile_image(profile, function->image);
    const char *raw_name = function->symbol.raw_name;
    if (!raw_name)
        return;
    vector_push(raw_names, raw_name);
    image_list_aliases(image, &function->symbol, profile->strings, raw_names);
    if (!strchr(raw_name, '.') || !image_has_name_suffixes(image))
        return;
    struct bytes written = written_raw_name(raw_name);
    vector_push(raw_names,
                string_pool_add(profile->strings, (const char *)written.data, written.size));
    if (function->leader_after)
        image_list_aliases(image, &routine_entry(frames, function->leader_after - 1)->symbol,
                           profile->strings, raw_names);
}

struct matching {
    const struct frames *frames;
    const char *pattern;
    string_list raw_names;
    struct buffer name;
};

// Rust's symbols leave out the type arguments of "work<u8>" or "work::<u8>". Only debug information
// has them, so they are looked up last.
static enum match match_instance(const struct matching *matching, uint32_t routine)
{
    const struct frames *frames = matching->frames;
    const char *pattern = matching->pattern, *name = routine_name(frames, routine);
    const char *wanted = strchr(pattern, '<');
    if (!name || !text_ends_with(pattern, ">"))
        return MATCH_NONE;
    for (; wanted; wanted = strchr(wanted + 1, '<')) {
        size_t length = wanted - pattern;
        length -= length > 2 && text_starts_with(wanted - 2, "::") ? 2 : 0;
        SCOPED_FREE char *stem = string_copy(pattern, length);
        enum match match = match_name(stem, NULL, name);
        if (match >= MATCH_LAST_COMPONENTS &&
            text_compare(routine_type_arguments(frames, routine), wanted) == 0)
            return match;
    }
    return MATCH_NONE;
}

// Nothing that needs demangling can equal a raw name, so with `is_raw_only` nothing is demangled.
static enum match match_routine(struct matching *matching, uint32_t routine, bool is_raw_only)
{
    const struct frames *frames = matching->frames;
    const char *pattern = matching->pattern;
    struct image *image = profile_image(frames->profile, routine_entry(frames, routine)->image);
    if (is_at_address(frames, routine, pattern))
        return MATCH_RAW_NAME;
    matching->raw_names.count = 0;
    routine_list_raw_names(frames, routine, &matching->raw_names);
    enum match best = MATCH_NONE;
    vector_each(raw_name, &matching->raw_names) {
        if (text_equals(*raw_name, pattern) || implements_ifunc(image, *raw_name, pattern))
            return MATCH_RAW_NAME;
        if (is_raw_only)
            continue;
        matching->name.count = 0;
        const char *name = raw_name == matching->raw_names.items ? routine_name(frames, routine)
                           : image_demangle(image, *raw_name, &matching->name)
                               ? buffer_string(&matching->name)
                               : *raw_name;
        enum match match = match_name(pattern, *raw_name, name);
        best = MAXIMUM(best, match);
    }
    if (!is_raw_only && best < MATCH_LAST_COMPONENTS) {
        enum match match = match_instance(matching, routine);
        best = MAXIMUM(best, match);
    }
    // A label may have been copied from a table, with what that adds in brackets.
    if (!is_raw_only && best < MATCH_NAME &&
        (!matching->raw_names.count || text_ends_with(pattern, "]"))) {
        enum match match = match_name(pattern, NULL, routine_label(frames, routine));
        best = MAXIMUM(best, match);
    }
    return best;
}

// `is_wanted` tells of each routine, and may be NULL.
static enum match match_among(const struct frames *frames, const bool *is_wanted,
                              const char *pattern, id_list *routines)
{
    struct matching matching = {frames, pattern};
    size_t earlier_count = routines->count;
    enum match best = MATCH_NONE;
    for (uint32_t id = 0; id < frames_routine_count(frames); id++) {
        if ((is_wanted && !is_wanted[id]) ||
            image_is_stand_in(frames->profile, routine_entry(frames, id)->image))
            continue;
        enum match match = match_routine(&matching, id, best == MATCH_RAW_NAME);
        // An inlined function may lack a mangled name, and must not hide those that have one.
        if (!routine_is_function(frames, id) && best < MATCH_RAW_NAME)
            match = MINIMUM(match, MATCH_NAME);
        if (match > best) {
            best = match;
            routines->count = earlier_count;
        }
        if (match == best && match != MATCH_NONE)
            vector_push(routines, id);
    }
    vector_deinit(&matching.raw_names);
    buffer_deinit(&matching.name);
    return best;
}

enum match match_functions(const struct selection *selection, const char *pattern,
                           id_list *functions)
{
    struct frames without_inlined = {selection->profile};
    // A leader may have no code that ran, only parts that did.
    SCOPED_FREE bool *is_wanted = allocate(selection->profile->functions.count, sizeof *is_wanted);
    vector_each(location, &selection->profile->locations)
        is_wanted[location->function] = selection->takes_image[location->image];
    return match_among(&without_inlined, is_wanted, pattern, functions);
}

enum match match_routines(const struct selection *selection, const char *pattern, id_list *routines)
{
    const struct frames *frames = selection_frames(selection);
    SCOPED_VECTOR id_list found = {0};
    SCOPED_MAP MAP(struct { uint32_t key; }) leaders = {0};
    enum match best = match_among(frames, NULL, pattern, &found);
    vector_each(id, &found)
        map_entry(&leaders, routine_leader(frames, *id));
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
    const struct profile *profile = selection->profile;
    SCOPED_BUFFER struct buffer scratch = {0}, wanted = {0}, nearest = {0};
    const char *wanted_name = last_component(pattern, &wanted);
    SCOPED_VECTOR VECTOR(struct sort_item) ranking = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const char *name = profile_function_name(profile, id);
        uint32_t image = profile->functions.items[id].image;
        if (name && selection->takes_image[image] && !image_is_stand_in(profile, image))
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
        if (scratch.count)
            string_pool_add_string(&names, buffer_string(&scratch));
    }
    vector_each(name, &names.strings)
        buffer_add_format(&nearest, "%s%s", nearest.count ? ", " : "", name->text);
    if (selection->series.count) // --focus is matched before any series is chosen
        add_unnamed_share(&nearest, selection);
    return error_create("no sampled function matches \"%s\"; the nearest are %s", pattern,
                        buffer_string(&nearest));
}
