#include "archive/contents.h"

#include "base/text.h"

void archive_contents_deinit(struct archive_contents *contents)
{
    vector_deinit(&contents->list);
    arena_deinit(&contents->arena);
    vector_each(file, &contents->storage)
        file_unmap(file);
    vector_deinit(&contents->storage);
}

static int compare_entries(const void *first, const void *second)
{
    const struct manifest_entry *a = first, *b = second;
    int order = manifest_key_compare(&a->key, &b->key);
    order = order ? order : COMPARE(b->has_content, a->has_content);
    order = order ? order : text_compare(a->path, b->path);
    return order ? order : text_compare(a->problem, b->problem);
}

void archive_contents_sort(struct archive_contents *contents)
{
    vector_sort(&contents->list, compare_entries);
}

static const struct manifest_entry *entry_at(const manifest_entries *list, size_t index,
                                             const struct manifest_key *key)
{
    bool fits = index < list->count && manifest_key_compare(&list->items[index].key, key) == 0;
    return fits ? &list->items[index] : NULL;
}

const struct manifest_entry *archive_contents_find(const struct archive_contents *contents,
                                                   struct manifest_key key)
{
    const manifest_entries *list = &contents->list;
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (manifest_key_compare(&list->items[middle].key, &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return entry_at(list, low, &key);
}

const struct manifest_entry *archive_contents_next(const struct archive_contents *contents,
                                                   const struct manifest_entry *previous)
{
    return entry_at(&contents->list, vector_index(&contents->list, previous) + 1, &previous->key);
}

void archive_contents_add(struct archive_contents *contents, struct manifest_entry entry)
{
    const char **strings[] = {&entry.key.object, &entry.key.build,    &entry.key.name,
                              &entry.path,       &entry.problem_code, &entry.problem,
                              &entry.detail,     &entry.installed,    &entry.interpreter};
    pthread_mutex_lock(&contents->lock);
    for (size_t i = 0; i < ARRAY_LENGTH(strings); i++)
        if (*strings[i])
            *strings[i] = arena_string(&contents->arena, *strings[i]);
    vector_push(&contents->list, entry);
    pthread_mutex_unlock(&contents->lock);
}

void archive_contents_redact(struct archive_contents *contents, uint32_t input,
                             struct mapped_file copy)
{
    vector_push(&contents->storage, copy);
    vector_keep_if(entry, &contents->list,
                   entry->key.input != input || !text_equals(entry->key.kind, ENTRY_PART));
    vector_each(entry, &contents->list) {
        if (entry->key.input == input && text_equals(entry->key.kind, ENTRY_RECORDING)) {
            entry->detail = RECORDING_REDACTED;
            entry->content = copy.bytes;
        }
    }
}
