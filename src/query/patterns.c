#include "query/patterns.h"

#include "base/text.h"
#include "code/names/demangle.h"
#include "query/code_kind.h"
#include "query/match.h"

#include <regex.h>

static void match_expression(const struct frames *frames, const char *pattern, id_list *routines)
{
    regex_t expression;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return;
    SCOPED_VECTOR string_list raw_names = {0};
    SCOPED_BUFFER struct buffer alias = {0};
    for (uint32_t routine = 0; routine < frames_routine_count(frames); routine++) {
        const char *name = routine_name(frames, routine);
        bool fits = name && regexec(&expression, name, 0, NULL, 0) == 0;
        raw_names.count = 0;
        routine_list_raw_names(frames, routine, &raw_names);
        for (size_t i = 1; !fits && i < raw_names.count; i++) {
            alias.count = 0;
            name =
                demangle(raw_names.items[i], &alias) ? buffer_string(&alias) : raw_names.items[i];
            fits = regexec(&expression, name, 0, NULL, 0) == 0;
        }
        if (fits)
            vector_push(routines, routine_leader(frames, routine));
    }
    regfree(&expression);
}

// Names hold brackets and stars of their own, so a pattern is first taken as a name.
void find_routines_by_name(const struct selection *selection, const char *pattern,
                           id_list *routines)
{
    if (match_routines(selection, pattern, routines) == MATCH_NONE)
        match_expression(selection_frames(selection), pattern, routines);
}

static bool match_kind(const struct frames *frames, const char *pattern, id_list *routines)
{
    static const char *const names[] = {[CODE_OWN] = "@own",
                                        [CODE_LIBRARY] = "@library",
                                        [CODE_GENERATED] = "@generated",
                                        [CODE_KERNEL] = "@kernel",
                                        [CODE_WAITING] = "@waiting"};
    if (!TEXT_FITS_ANY(pattern, text_equals, names))
        return false;
    for (uint32_t routine = 0; routine < frames_routine_count(frames); routine++) {
        enum code_kind kind = routine_code_kind(frames, routine);
        if (kind < ARRAY_LENGTH(names) && text_equals(pattern, names[kind]))
            vector_push(routines, routine);
    }
    return true;
}

static void match_objects(const struct frames *frames, const char *pattern, id_list *routines)
{
    uint32_t last_image = NO_ID;
    bool fits = false;
    for (uint32_t routine = 0; routine < frames_routine_count(frames); routine++) {
        uint32_t image = routine_entry(frames, routine)->image;
        const char *path = profile_image_path(frames->profile, image);
        if (image != last_image)
            fits = text_matches(strchr(pattern, '/') ? path : path_base_name(path), pattern);
        last_image = image;
        if (fits)
            vector_push(routines, routine);
    }
}

static void match_wildcards(const struct frames *frames, const char *pattern, id_list *routines)
{
    SCOPED_BUFFER struct buffer bare = {0};
    for (uint32_t routine = 0; routine < frames_routine_count(frames); routine++) {
        const char *name = routine_name(frames, routine);
        if (!name)
            continue;
        const char *start = name_without_return_type(name);
        bare.count = 0;
        buffer_add(&bare, start, name + name_length_without_parameters(name) - start);
        if (text_matches(buffer_string(&bare), pattern))
            vector_push(routines, routine_leader(frames, routine));
    }
}

void find_routines_of_code(const struct selection *selection, const char *pattern,
                           id_list *routines)
{
    const struct frames *frames = selection_frames(selection);
    frames_name_routines(frames);
    if (match_kind(frames, pattern, routines))
        return;
    match_objects(frames, pattern, routines);
    // Stars are also part of names, such as Go's "main.(*List).Push".
    SCOPED_VECTOR id_list named = {0};
    if (match_routines(selection, pattern, &named) >= MATCH_LAST_COMPONENTS) {
        vector_each(routine, &named)
            vector_push(routines, *routine);
    } else if (strpbrk(pattern, "*?")) {
        match_wildcards(frames, pattern, routines);
    }
    // As a regular expression, "std::*" would fit whatever has a std::string for a parameter.
    if (!routines->count && !text_ends_with(pattern, "::*"))
        find_routines_by_name(selection, pattern, routines);
}

void note_unmatched(struct selection *selection, const char *option, const char *pattern)
{
    struct error *error = match_error(selection, pattern);
    notes_add(&selection->notes, NOTE_NO_MATCH, 0, "--%s: %s", option, error->message);
    error_destroy(error);
}
