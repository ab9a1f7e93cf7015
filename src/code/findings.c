#include "code/findings.h"

#include "base/text.h"
#include "code/image/image_private.h"

void findings_deinit(struct findings *findings)
{
    vector_deinit(&findings->list);
    arena_deinit(&findings->arena);
    vector_each(file, &findings->storage)
        file_unmap(file);
    vector_deinit(&findings->storage);
}

int finding_key_compare(const struct finding_key *a, const struct finding_key *b)
{
    int order = strcmp(a->kind, b->kind);
    order = order ? order : COMPARE(a->input, b->input);
    order = order ? order : text_compare(a->object, b->object);
    order = order ? order : text_compare(a->build, b->build);
    return order ? order : text_compare(a->name, b->name);
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    int order = finding_key_compare(&a->key, &b->key);
    order = order ? order : COMPARE(b->has_content, a->has_content);
    order = order ? order : text_compare(a->path, b->path);
    return order ? order : text_compare(a->problem, b->problem);
}

void findings_sort(struct findings *findings)
{
    vector_sort(&findings->list, compare_findings);
}

struct finding_key finding_key_of(const struct image *image, const char *kind, const char *name)
{
    // With no build-id, only the boot that it came from says which kernel it is.
    const struct image_origin *origin = &image->origin;
    bool is_of_boot =
        !origin->build_id.size && (origin->kind == IMAGE_KERNEL || origin->kind == IMAGE_MODULE ||
                                   origin->kind == IMAGE_VDSO);
    return (struct finding_key){kind, is_of_boot ? origin->host->input : 0, origin->path,
                                image->build_name, name};
}

static const struct finding *finding_at(const finding_list *list, size_t index,
                                        const struct finding_key *key)
{
    bool fits = index < list->count && finding_key_compare(&list->items[index].key, key) == 0;
    return fits ? &list->items[index] : NULL;
}

const struct finding *findings_recall(const struct search_paths *paths, struct finding_key key)
{
    if (!paths->archived)
        return NULL;
    const finding_list *list = &paths->archived->list;
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (finding_key_compare(&list->items[middle].key, &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return finding_at(list, low, &key);
}

const struct finding *findings_recall_next(const struct search_paths *paths,
                                           const struct finding *previous)
{
    const finding_list *list = &paths->archived->list;
    return finding_at(list, vector_index(list, previous) + 1, &previous->key);
}

struct elf_file *findings_recall_elf(const struct search_paths *paths, struct finding_key key)
{
    const struct finding *found = findings_recall(paths, key);
    struct elf_file *file =
        found && found->content.size ? elf_file_over(found->path, found->content) : NULL;
    if (file)
        file->status.st_mtim = finding_time(found);
    return file;
}

bool findings_may_search(const struct search_paths *paths, const char *kind)
{
    if (!paths->archived || !paths->archived->is_sealed || paths->symfs)
        return true;
    if (text_equals(kind, FOUND_SOURCE))
        return paths->source_maps.count;
    if (text_equals(kind, FOUND_KERNEL_SYMBOLS) && (paths->kallsyms || paths->vmlinux))
        return true;
    return paths->debug_dirs.count ||
           (text_equals(kind, FOUND_SPLIT_DEBUG) && paths->source_maps.count);
}

void findings_note(const struct search_paths *paths, struct finding finding)
{
    struct findings *noted = paths->noted;
    if (!noted)
        return;
    const char **strings[] = {&finding.key.object, &finding.key.build,    &finding.key.name,
                              &finding.path,       &finding.problem_code, &finding.problem,
                              &finding.detail,     &finding.installed,    &finding.interpreter};
    pthread_mutex_lock(&noted->lock);
    for (size_t i = 0; i < ARRAY_LENGTH(strings); i++)
        if (*strings[i])
            *strings[i] = arena_string(&noted->arena, *strings[i]);
    vector_push(&noted->list, finding);
    pthread_mutex_unlock(&noted->lock);
}

struct finding finding_with_elf(struct finding finding, const struct elf_file *file)
{
    if (!file)
        return finding;
    finding.path = file->path;
    if (file->type == ET_CORE) {
        finding.problem_code = NOTE_MISSING_BINARY;
        finding.problem = "a core dump is a process's memory, and is never archived";
        finding.detail = NULL;
        return finding;
    }
    finding.modified = nanoseconds_of(file->status.st_mtim);
    finding.has_content = true;
    finding.content = file->bytes;
    return finding;
}
