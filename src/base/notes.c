#include "base/notes.h"

#include "base/text.h"

struct note *notes_add(struct notes *notes, const char *code, uint64_t samples, const char *format,
                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    vector_push(notes, (struct note){.code = code,
                                     .message = string_vformat(format, arguments),
                                     .samples = samples});
    va_end(arguments);
    return vector_last(notes);
}

struct note *notes_merge(struct notes *notes, size_t settled_count, const char *code,
                         uint64_t samples, const char *message)
{
    enum {
        MOST_COMPARED = 1024 // a repeat among more notes is no worse than the wait to find it
    };
    for (size_t i = 0; i < MINIMUM(notes->count, MOST_COMPARED); i++) {
        if (text_equals(notes->items[i].message, message)) {
            notes->items[i].samples += i >= settled_count ? samples : 0;
            return &notes->items[i];
        }
    }
    return notes_add(notes, code, samples, "%s", message);
}

const struct note *notes_find(const struct notes *notes, const char *code)
{
    vector_each(note, notes) {
        if (text_equals(note->code, code))
            return note;
    }
    return NULL;
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
    vector_each(note, more)
        vector_push(notes, *note)->message = string_copy(note->message, strlen(note->message));
}

void notes_deinit(struct notes *notes)
{
    vector_each(note, notes)
        free(note->message);
    vector_deinit(notes);
}
