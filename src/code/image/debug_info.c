#include "code/image/debug_info.h"

#include "base/sort.h"
#include "code/dwarf/index.h"
#include "code/go/lines.h"
#include "code/image/generated.h"
#include "code/image/image_private.h"
#include "code/image/jit_scopes.h"

enum {
    LEAST_READ_AHEAD = 64 << 10 // compressed bytes; less is done sooner than a thread starts
};

struct debug_info {
    struct dwarf_context context;
    struct once once;          // for the index
    struct dwarf_index *index; // may be NULL
    struct go_lines go_lines;
    struct jit_scopes jit_scopes;

    struct once frames_once;
    struct dwarf_file *frames_file;
    struct frame_table frames;
};

static struct debug_info *create(struct image *image)
{
    pthread_mutex_lock(&image->tables->lock);
    if (!image->tables->debug_info) {
        struct debug_info *info = allocate(1, sizeof *info);
        info->context.image_key = image->key;
        info->context.code_path = image_code_path(image);
        info->context.checksum = image->origin.fingerprint.content;
        info->context.finder = image->finder;
        image->tables->debug_info = info;
    }
    pthread_mutex_unlock(&image->tables->lock);
    return image->tables->debug_info;
}

static void report_absence(struct debug_info *info, const struct image *image)
{
    const char *path = image_origin(image)->path;
    const char *remedy = "build it with -g, or install its debug package";
    if (image_origin(image)->kind == IMAGE_KERNEL)
        remedy = "install the kernel's debug package, or give --vmlinux";
    else if (image_origin(image)->generated)
        remedy = generated_remedy_for_lines(image);
    else if (!image_code_path(image))
        remedy = "it has no file that could hold any";
    struct image_problem cause = image_problem(image);
    if (cause.code && !image_code_path(image))
        dwarf_report(&info->context, cause.code, "%s", cause.message);
    else
        dwarf_report(&info->context, NOTE_NO_DEBUG_INFO, "%s: no line information; %s", path,
                     remedy);
}

static bool uses_carried_lines(const struct image *image)
{
    return image->origin.line_count && !image->code_file;
}

static struct source_position carried_line(const struct image *image, code_address wanted)
{
    const struct carried_line *lines = image->origin.lines;
    size_t before = count_up_to(lines, image->origin.line_count, address, wanted);
    return before ? (struct source_position){lines[before - 1].file, lines[before - 1].line}
                  : (struct source_position){0};
}

static struct debug_info *info_of(struct image *image)
{
    struct debug_info *info = image->tables->debug_info ? image->tables->debug_info : create(image);
    if (once_begin(&info->once)) {
        const struct elf_file *file = image_debug_file(image);
        if (file)
            info->index = dwarf_index_create(&info->context, file);
        else if (!generated_has_lines(image) && !uses_carried_lines(image) &&
                 !image_go_table(image)->function_count)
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
    go_lines_deinit(&info->go_lines);
    jit_scopes_deinit(&info->jit_scopes);
    frame_table_deinit(&info->frames);
    dwarf_file_destroy(info->frames_file);
    dwarf_context_deinit(&info->context);
    free(info);
}

const struct frame_table *debug_info_frames(struct image *image)
{
    struct debug_info *info = image->tables->debug_info ? image->tables->debug_info : create(image);
    if (!once_begin(&info->frames_once))
        return &info->frames;
    // Assembly can have this section and no other debug information.
    const struct elf_file *file = image_code_file(image);
    file = elf_file_section(file, ".debug_frame") ? file : image_debug_file(image);
    if (file) {
        info->frames_file = dwarf_file_create(&info->context, file, DWARF_ORDINARY);
        struct bytes bytes = dwarf_section_part(info->frames_file, SECTION_FRAME, 0, UINT64_MAX);
        frame_table_init(&info->frames,
                         (struct frame_section){.bytes = bytes,
                                                .address = 0,
                                                .is_debug_frame = true,
                                                .is_64_bit = file->architecture.is_64_bit,
                                                .swapped = file->swapped});
    }
    once_end(&info->frames_once);
    return &info->frames;
}

static struct debug_location find_in_go_table(struct debug_info *info, struct image *image,
                                              code_address address)
{
    return go_lines_find(&info->go_lines, &info->context, image->code_file, image_go_table(image),
                         address);
}

struct source_position debug_info_line(struct image *image, code_address address)
{
    struct debug_info *info = info_of(image);
    struct source_position at = info->index                 ? dwarf_index_line(info->index, address)
                                : uses_carried_lines(image) ? carried_line(image, address)
                                                            : generated_line(image, address);
    if (!at.file)
        return find_in_go_table(info, image, address).position;
    if (info->index)
        return at;
    return dwarf_position(dwarf_name_source(&info->context, at.file, NULL, NULL), at.line,
                          at.column, at.discriminator);
}

struct debug_location debug_info_location(struct image *image, code_address address)
{
    struct debug_info *info = info_of(image);
    // The scope comes first: it needs the units, which then lead to the line too.
    const struct debug_scope *scope =
        info->index ? dwarf_index_scope(info->index, address)
                    : jit_scopes_find(&info->jit_scopes, &info->context, image, address);
    if (!scope)
        scope = find_in_go_table(info, image, address).scope;
    return (struct debug_location){debug_info_line(image, address), scope};
}

struct unit_build debug_info_build(struct image *image, code_address address)
{
    struct dwarf_index *index = info_of(image)->index;
    return index ? dwarf_index_build(index, address) : (struct unit_build){0};
}

// Its first tasks each read ahead in one image, and the rest are the caller's.
struct request_run {
    const struct debug_request *request;
    VECTOR(struct sort_item) ahead; // among the request's images, the most to inflate first
    atomic_size_t unfinished;       // of the caller's tasks
    worker_task *task;
    void *context;
};

static void read_ahead_or_ask(void *context, size_t task, unsigned worker)
{
    struct request_run *run = context;
    if (task < run->ahead.count) {
        struct image *image = run->request->images[run->ahead.items[task].index];
        dwarf_index_read_ahead(info_of(image)->index, &run->unfinished);
        return;
    }
    run->task(run->context, task - run->ahead.count, worker);
    run->unfinished--;
}

void debug_info_run(const struct debug_request *request, size_t task_count, worker_task *task,
                    void *context)
{
    struct request_run run = {
        .request = request, .unfinished = task_count, .task = task, .context = context};
    for (size_t i = 0; task_count && i < request->image_count; i++) {
        struct dwarf_index *index = info_of(request->images[i])->index;
        size_t size = index ? dwarf_index_announce(index, request->detail, request->jobs) : 0;
        if (size >= LEAST_READ_AHEAD && request->jobs > 1)
            vector_push(&run.ahead, (struct sort_item){~size, i});
    }
    sort_by_key(run.ahead.items, run.ahead.count);
    workers_run(request->jobs, run.ahead.count + task_count, read_ahead_or_ask, &run);
    vector_deinit(&run.ahead);
}

struct source_origin debug_info_source(struct image *image, const char *file)
{
    struct dwarf_context *context = &info_of(image)->context;
    struct source_origin origin = {0};
    pthread_mutex_lock(&context->lock);
    __auto_type known = map_find(&context->sources, file);
    if (known)
        origin = (struct source_origin){.directory = known->source->directory,
                                        .md5 = known->source->md5,
                                        .highest_line = known->source->highest_line};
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
