#include "profile/spaces/process.h"

#include "base/text.h"

enum {
    MAX_ORIGINALS = 32 // bounds the work for each anonymous mapping and each fork
};

struct process *process_create(const struct process *parent, uint64_t moment)
{
    struct process *process = allocate(1, sizeof *process);
    process->program = parent ? parent->program : NO_ID;
    if (!parent)
        return process;
    process->has_anonymous_code = parent->has_anonymous_code;
    // Passing over parents that mapped nothing keeps a long line of forks from slowing lookups.
    const struct address_space *space = &parent->space;
    process->space.parent = space->mappings.count ? space : space->parent;
    process->space.forked_at = space->mappings.count ? moment : space->forked_at;
    vector_each(original, &parent->originals)
        vector_push(&process->originals, *original);
    return process;
}

void process_destroy(struct process *process)
{
    address_space_deinit(&process->space);
    vector_deinit(&process->originals);
    free(process);
}

static void add_copy(struct process *process, struct mapping original,
                     const struct mapping *anonymous, runtime_address start, runtime_address end)
{
    vector_push(&process->space.mappings, (struct mapping){.start = start,
                                                           .end = end,
                                                           .bias = original.bias,
                                                           .image = original.image,
                                                           .doubts = DOUBT_COPIED_TEXT,
                                                           .since = anonymous->since});
}

// The program itself is never unloaded. A library may have been, so there a copy must be whole huge
// pages within its code.
static void name_copies(struct process *process, const struct mapping *anonymous)
{
    bool is_huge = (anonymous->start | anonymous->end) % HUGE_PAGE_SIZE == 0;
    vector_each(original, &process->originals) {
        runtime_address start = MAXIMUM(original->start, anonymous->start);
        runtime_address end = MINIMUM(original->end, anonymous->end);
        bool is_within = start == anonymous->start && end == anonymous->end;
        if (start < end && (original->image == process->program || (is_huge && is_within)))
            add_copy(process, *original, anonymous, start, end);
    }
}

// A process that was already running is listed as it is, in order of address. There a copy shows as
// anonymous memory that exactly fills a gap in one file's code.
static void name_copy_in_gap(struct process *process, const struct image_set *images)
{
    if (process->space.mappings.count < 3)
        return;
    const struct mapping *last = vector_last(&process->space.mappings);
    struct mapping before = last[-2], gap = last[-1], after = last[0];
    if (before.image == after.image && before.bias == after.bias && before.end == gap.start &&
        gap.end == after.start && gap.since == after.since && gap.image != NO_ID &&
        image_set_origin(images, gap.image)->kind == IMAGE_ANONYMOUS)
        add_copy(process, after, &gap, gap.start, gap.end);
}

static void note_original(struct process *process, struct mapping mapping)
{
    if (process->program == NO_ID)
        process->program = mapping.image;
    size_t kept = 0;
    vector_each(original, &process->originals) {
        bool is_replaced = original->image != mapping.image && original->start < mapping.end &&
                           mapping.start < original->end;
        if (!is_replaced)
            process->originals.items[kept++] = *original;
    }
    process->originals.count = kept;
    if (kept < MAX_ORIGINALS &&
        (mapping.image == process->program || mapping.end - mapping.start >= HUGE_PAGE_SIZE))
        vector_push(&process->originals, mapping);
}

// Code that is mapped twice, to be written and to be run, lies in a file that is not meant to last.
static bool can_hold_generated_code(enum image_kind kind, const char *path)
{
    if (kind == IMAGE_ANONYMOUS)
        return !text_equals(path, "[vsyscall]"); // which perf lists for every running process
    return text_ends_with(path, " (deleted)") || text_starts_with(path, "/dev/shm/");
}

static bool is_jitdump(const char *path)
{
    return text_ends_with(path, ".dump") && text_starts_with(path_base_name(path), "jit-");
}

void process_map_code(struct process *process, struct mapping mapping,
                      const struct image_set *images)
{
    const char *path = image_set_origin(images, mapping.image)->path;
    enum image_kind kind = image_set_origin(images, mapping.image)->kind;
    mapping.has_no_file = can_hold_generated_code(kind, path);
    process->has_anonymous_code |= mapping.has_no_file;
    if (is_jitdump(path))
        process->jitdump = path;
    vector_push(&process->space.mappings, mapping);
    if (kind == IMAGE_ANONYMOUS) {
        name_copies(process, &mapping);
    } else if (kind == IMAGE_FILE) {
        note_original(process, mapping);
        name_copy_in_gap(process, images);
    }
}
