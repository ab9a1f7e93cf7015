#include "code/debug_info.h"

#include "base/workers.h"
#include "code/dwarf/index.h"
#include "code/generated.h"
#include "code/image_private.h"

enum {
    TASKS_PER_WORKER = 8,
    MIN_TASK_ADDRESSES = 32
};

struct debug_info {
    struct dwarf_context context;
    struct once once;          // for the index
    struct dwarf_index *index; // may be NULL

    struct once frames_once;
    struct dwarf_file *frames_file;
    struct frame_table frames;
};

static struct debug_info *create(struct image *image)
{
    pthread_mutex_lock(&image->lock);
    if (!image->debug_info) {
        struct debug_info *info = allocate(1, sizeof *info);
        info->context.image = image;
        info->context.finder = image->finder;
        image->debug_info = info;
    }
    pthread_mutex_unlock(&image->lock);
    return image->debug_info;
}

static void report_absence(struct debug_info *info, const struct image *image)
{
    const char *path = image_origin(image)->path;
    const char *remedy = "build it with -g, or install its debug package";
    if (image_origin(image)->kind == IMAGE_KERNEL)
        remedy = "install the kernel's debug package, or give --vmlinux";
    else if (image_origin(image)->generated)
        remedy = "the runtime must write line tables into a jitdump";
    else if (!image_code_path(image))
        remedy = "it has no file that could hold any";
    struct image_problem cause = image_problem(image);
    if (cause.code && !image_code_path(image))
        dwarf_report(&info->context, cause.code, "%s", cause.message);
    else
        dwarf_report(&info->context, NOTE_NO_DEBUG_INFO, "%s: no line information; %s", path,
                     remedy);
}

static struct debug_info *info_of(struct image *image)
{
    struct debug_info *info = image->debug_info ? image->debug_info : create(image);
    if (once_begin(&info->once)) {
        const struct elf_file *file = image_debug_file(image);
        if (file)
            info->index = dwarf_index_create(&info->context, file);
        else if (!generated_has_lines(image))
            report_absence(info, image);
        once_end(&info->once);
    }
    return info;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    dwarf_index_destroy(info->index);
    frame_table_deinit(&info->frames);
    dwarf_file_destroy(info->frames_file);
    dwarf_context_deinit(&info->context);
    free(info);
}

const struct frame_table *debug_info_frames(struct image *image)
{
    struct debug_info *info = image->debug_info ? image->debug_info : create(image);
    if (!once_begin(&info->frames_once))
        return &info->frames;
    // Assembly can have this section and no other debug information.
    const struct elf_file *file = image_code_file(image);
    file = elf_file_section(file, ".debug_frame") ? file : image_debug_file(image);
    if (file) {
        info->frames_file = dwarf_file_create(&info->context, file, DWARF_ORDINARY);
        frame_table_init(&info->frames,
                         (struct frame_section){dwarf_section(info->frames_file, SECTION_FRAME), 0,
                                                true, file->architecture.is_64_bit, file->swapped});
    }
    once_end(&info->frames_once);
    return &info->frames;
}

void debug_info_prefetch(struct image *image)
{
    struct debug_info *info = info_of(image);
    if (info->index)
        dwarf_index_prefetch(info->index);
}

struct source_position debug_info_line(struct image *image, code_address address)
{
    struct debug_info *info = info_of(image);
    if (info->index)
        return dwarf_index_line(info->index, address);
    struct source_position at = generated_line(image, address);
    if (!at.file)
        return at;
    return dwarf_position(dwarf_name_source(&info->context, at.file, NULL, NULL), at.line,
                          at.column, at.discriminator);
}

struct debug_place debug_info_place(struct image *image, code_address address)
{
    struct dwarf_index *index = info_of(image)->index;
    // The scope comes first: it needs the units, which then lead to the line too.
    const struct debug_scope *scope = index ? dwarf_index_scope(index, address) : NULL;
    return (struct debug_place){debug_info_line(image, address), scope};
}

struct batch {
    struct image *image;
    const code_address *addresses;
    struct debug_place *places;
    size_t count, task_size;
    enum debug_detail detail;
};

static void fill_places(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct batch *batch = context;
    size_t end = MINIMUM((task + 1) * batch->task_size, batch->count);
    for (size_t i = task * batch->task_size; i < end; i++) {
        code_address address = batch->addresses[i];
        batch->places[i] = batch->detail == DEBUG_INLINING
                               ? debug_info_place(batch->image, address)
                               : (struct debug_place){debug_info_line(batch->image, address)};
    }
}

void debug_info_places(struct image *image, const code_address *addresses, size_t count,
                       enum debug_detail detail, unsigned jobs, struct debug_place *places)
{
    if (!count)
        return;
    struct dwarf_index *index = info_of(image)->index;
    jobs = index ? MAXIMUM(jobs, 1) : 1;
    size_t task_size = MAXIMUM(count / jobs / TASKS_PER_WORKER, MIN_TASK_ADDRESSES);
    struct batch batch = {image, addresses, places, count, task_size, detail};
    if (detail == DEBUG_INLINING && jobs > 1)
        dwarf_index_prefetch(index);
    if (index)
        dwarf_index_prepare(index, detail, jobs);
    workers_run(jobs, (count + task_size - 1) / task_size, fill_places, &batch);
}

const struct debug_scope *debug_scope_find_inlined(const struct debug_scope *scope,
                                                   bool (*is_wanted)(const struct debug_scope *,
                                                                     void *context),
                                                   void *context)
{
    for (; scope && scope->caller; scope = scope->caller)
        if (is_wanted(scope, context))
            return scope;
    return NULL;
}

struct source_origin debug_info_source(struct image *image, const char *file)
{
    struct dwarf_context *context = &info_of(image)->context;
    struct source_origin origin = {0};
    pthread_mutex_lock(&context->lock);
    __auto_type known = map_find(&context->sources, file);
    if (known)
        origin = (struct source_origin){known->source->directory, known->source->md5,
                                        known->source->highest_line};
    pthread_mutex_unlock(&context->lock);
    return origin;
}

struct image_problem debug_info_problem(struct image *image)
{
    struct dwarf_context *context = &info_of(image)->context;
    pthread_mutex_lock(&context->lock);
    struct image_problem problem = context->problem;
    pthread_mutex_unlock(&context->lock);
    return problem;
}
