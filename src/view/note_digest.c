#include "view/note_digest.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/string_pool.h"
#include "base/text.h"

enum {
    LEAST_PERCENT = 1,
    MOST_NAMED = 3,    // further files in one note
    MOST_OF_A_CODE = 3 // notes
};

// Notes that differ only in their file.
struct note_group {
    struct group_key {
        const char *code, *statement; // pooled
    } key;
    VECTOR(const struct note *) notes;
    uint64_t samples;
};

struct digest {
    struct string_pool strings;
    MAP(struct { const char *key; }) unnamed_files;
    MAP(struct note_group) groups;
};

static void digest_deinit(struct digest *digest)
{
    vector_each(group, &digest->groups)
        vector_deinit(&group->notes);
    map_deinit(&digest->groups);
    map_deinit(&digest->unnamed_files);
    string_pool_deinit(&digest->strings);
}

// A note on one file has the form "FILE: statement". Zero for any other.
//
//     "/opt/my app: no symbols"  and  "a.out: no symbols"    are on a file
//     "samples were lost: raise -m"                          is not
static size_t file_length(const struct note *note)
{
    const char *colon = strstr(note->message, ": ");
    size_t length = colon ? colon - note->message : 0;
    return strchr("/.[", note->message[0]) || length <= strcspn(note->message, " ") ? length : 0;
}

static const char *file_of(struct digest *digest, const struct note *note)
{
    return string_pool_add(&digest->strings, note->message, file_length(note));
}

// A file that has no symbols has no lines either, and one remedy brings both.
static bool is_implied(struct digest *digest, const struct note *note)
{
    return text_equals(note->code, NOTE_NO_DEBUG_INFO) &&
           map_find(&digest->unnamed_files, file_of(digest, note));
}

static bool is_too_small(const struct note *note, uint64_t affected, uint64_t samples)
{
    // One sample with an absurd period can outweigh all others.
    return affected && affected < (note->among ? note->among : samples) / 100 * LEAST_PERCENT &&
           !text_equals(note->code, NOTE_ABSURD_PERIOD);
}

static void group_notes(struct digest *digest, const struct notes *notes, uint64_t samples)
{
    vector_each(note, notes) {
        if (text_equals(note->code, NOTE_UNNAMED_CODE) && file_length(note) &&
            !is_too_small(note, note->samples, samples))
            map_entry(&digest->unnamed_files, file_of(digest, note));
    }
    vector_each(note, notes) {
        if (note->is_beyond_remedy || is_implied(digest, note))
            continue;
        struct group_key key = {
            string_pool_add_string(&digest->strings, note->code),
            string_pool_add_string(&digest->strings, note->message + file_length(note))};
        struct note_group *group = map_entry(&digest->groups, key);
        vector_push(&group->notes, note);
        group->samples = saturating_add(group->samples, note->samples);
    }
}

static int compare_weights(const void *first, const void *second)
{
    const struct note *const *a = first, *const *b = second;
    return (*a)->samples != (*b)->samples ? COMPARE((*b)->samples, (*a)->samples) : COMPARE(*a, *b);
}

// As in "/bin/gzip: no symbols; install them. The same goes for libz.so.1 and 2 more".
static void add_group(struct digest *digest, struct note_group *group, struct notes *shown)
{
    vector_sort(&group->notes, compare_weights);
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_string(&text, group->notes.items[0]->message);
    size_t others = group->notes.count - 1, named = MINIMUM(others, MOST_NAMED);
    for (size_t i = 1; i <= named && file_length(group->notes.items[i]); i++)
        buffer_add_format(&text, "%s%s",
                          i == 1 ? ". The same goes for " : (i == others ? " and " : ", "),
                          path_base_name(file_of(digest, group->notes.items[i])));
    if (others > named && file_length(group->notes.items[0]))
        buffer_add_format(&text, " and %zu more", others - named);
    notes_add(shown, group->notes.items[0]->code, group->samples, "%s", buffer_string(&text));
}

struct notes digest_notes(const struct notes *notes, uint64_t samples)
{
    SCOPED(digest_deinit) struct digest digest = {0};
    group_notes(&digest, notes, samples);

    SCOPED_MAP MAP(struct {
        const char *key;
        size_t shown, left_out;
        struct note rest; // stands for those left out
    }) codes = {0};
    struct notes shown = {0};
    vector_each(group, &digest.groups) {
        const struct note *first = group->notes.items[0];
        __auto_type code = map_entry(&codes, group->key.code);
        if (code->shown < MOST_OF_A_CODE && !is_too_small(first, group->samples, samples)) {
            code->shown++;
            add_group(&digest, group, &shown);
        } else {
            code->left_out += group->notes.count;
            code->rest =
                (struct note){.code = first->code,
                              .samples = saturating_add(code->rest.samples, group->samples),
                              .among = first->among};
        }
    }
    vector_each(code, &codes) {
        if (code->left_out && !is_too_small(&code->rest, code->rest.samples, samples))
            notes_add(&shown, code->rest.code, code->rest.samples,
                      "%zu %s%s note%s; --format json lists them", code->left_out,
                      code->shown ? "more " : "", code->rest.code, plural_ending(code->left_out));
    }
    return shown;
}
