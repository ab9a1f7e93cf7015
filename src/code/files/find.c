#include "code/files/find.h"

#include "base/text.h"

// The options that say where files are.
enum {
    BY_SYMFS = 1,
    BY_DEBUG_DIR = 2,
    BY_SOURCE_MAP = 4,
    BY_KALLSYMS = 8,
    BY_VMLINUX = 16
};

struct search_rule {
    const char *kind;
    unsigned options; // any of which allows a search despite an archive
    bool is_of_input; // rather than of an image, which several inputs can share
};

static struct search_rule rule_for(const char *kind)
{
    static const struct search_rule rules[] = {
        {.kind = ENTRY_SOURCE, .options = BY_SYMFS | BY_SOURCE_MAP},
        {.kind = ENTRY_SPLIT_DEBUG, .options = BY_SYMFS | BY_DEBUG_DIR | BY_SOURCE_MAP},
        {.kind = ENTRY_KERNEL_SYMBOLS,
         .options = BY_SYMFS | BY_DEBUG_DIR | BY_KALLSYMS | BY_VMLINUX},
        {.kind = ENTRY_LAYOUT, .options = BY_SYMFS | BY_VMLINUX, .is_of_input = true},
        {.kind = ENTRY_PERF_MAP, .options = BY_SYMFS, .is_of_input = true},
        {.kind = ENTRY_PART, .is_of_input = true},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
        if (text_equals(kind, rules[i].kind))
            return rules[i];
    return (struct search_rule){kind, BY_SYMFS | BY_DEBUG_DIR};
}

static unsigned given_options(const struct search_paths *paths)
{
    return (paths->symfs ? BY_SYMFS : 0) | (paths->debug_dirs.count ? BY_DEBUG_DIR : 0) |
           (paths->source_maps.count ? BY_SOURCE_MAP : 0) | (paths->kallsyms ? BY_KALLSYMS : 0) |
           (paths->vmlinux ? BY_VMLINUX : 0);
}

bool find_may_search(const struct finder *finder, struct manifest_key key)
{
    if (!finder_has_archives(finder))
        return true;
    struct search_rule rule = rule_for(key.kind);
    bool has_plain_input = rule.is_of_input ? map_find(&finder->plain_inputs, key.input) != NULL
                                            : finder->plain_inputs.count > 0;
    return has_plain_input || (rule.options & given_options(finder->paths));
}

const struct manifest_entry *find_recall(const struct finder *finder, struct manifest_key key)
{
    return archive_contents_find(&finder->archived, key);
}

struct elf_file *open_archived_elf(const struct manifest_entry *entry)
{
    struct elf_file *file =
        entry && entry->content.size ? elf_file_over(entry->path, entry->content) : NULL;
    if (file)
        file->status.st_mtim = manifest_entry_time(entry);
    return file;
}

void find_note(struct finder *finder, struct manifest_entry entry)
{
    if (finder->output)
        archive_contents_add(finder->output, entry);
}

void find_note_elf(struct finder *finder, struct manifest_entry entry, const struct elf_file *file)
{
    if (file)
        entry.path = file->path;
    if (file && file->type == ET_CORE) {
        entry.problem_code = NOTE_MISSING_BINARY;
        entry.problem = "a core dump is a process's memory, and is never archived";
        entry.detail = NULL;
    } else if (file) {
        entry.modified = nanoseconds_of(file->status.st_mtim);
        entry.has_content = true;
        entry.content = file->bytes;
    }
    find_note(finder, entry);
}

struct elf_file *find_elf(struct finder *finder, const struct elf_request *request)
{
    const struct manifest_entry *archived = find_recall(finder, request->key);
    struct elf_file *file = archived && request->open_archived
                                ? request->open_archived(request->context, archived)
                                : open_archived_elf(archived);
    if (!file && find_may_search(finder, request->key))
        file = request->search(request->context);
    const struct elf_file *verified = request->is_unverified ? NULL : file;
    if (verified || request->expected_path)
        find_note_elf(finder, (struct manifest_entry){request->key, request->expected_path},
                      verified);
    return file;
}

bool find_at_path(struct finder *finder, struct manifest_key key, const char *path,
                  struct bytes *content)
{
    const struct manifest_entry *archived = find_recall(finder, key);
    struct mapped_file file;
    if (archived) {
        *content = archived->content;
    } else if (find_may_search(finder, key) && file_map(path, &file)) {
        *content = file.bytes;
        pthread_mutex_lock(&finder->lock);
        vector_push(&finder->mapped, file);
        pthread_mutex_unlock(&finder->lock);
    } else {
        return false;
    }
    find_note(finder, (struct manifest_entry){
                          .key = key, .path = path, .has_content = true, .content = *content});
    return true;
}
