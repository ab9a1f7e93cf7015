#include "code/files/recorded_kernel.h"

#include "base/file.h"
#include "code/files/running_kernel.h"
#include "code/files/same_build.h"

#include <errno.h>

struct loaded_copy {
    struct kallsyms_copy copy;
    bool is_loaded;
    char *owned_path;
    struct mapped_file file;
    struct buffer text;
};

struct recorded_kernel {
    struct finder *finder;
    struct image_origin origin; // of the kernel's image; until there is one, only `host` is set
    struct loaded_copy copies[KALLSYMS_SOURCES];
};

struct recorded_kernel *recorded_kernel_of(struct finder *finder, const struct image_origin *origin)
{
    pthread_mutex_lock(&finder->lock);
    bool is_kernel = origin->kind == IMAGE_KERNEL;
    // A recording has several kernel images if guests ran. Modules go with the first.
    struct recorded_kernel **first = &map_entry(&finder->first_kernels, origin->host)->kernel;
    struct recorded_kernel *kernel = *first;
    if (!kernel || (is_kernel && kernel->origin.kind == IMAGE_KERNEL)) {
        kernel = *vector_push(&finder->kernels, allocate(1, sizeof *kernel));
        *kernel = (struct recorded_kernel){finder, {.host = origin->host}};
        *first = *first ? *first : kernel;
    }
    if (is_kernel)
        kernel->origin = *origin;
    else if (origin->kallsyms.size && !kernel->origin.kallsyms.size)
        kernel->origin.kallsyms = origin->kallsyms;
    pthread_mutex_unlock(&finder->lock);
    return kernel;
}

void recorded_kernel_destroy(struct recorded_kernel *kernel)
{
    for (size_t i = 0; i < KALLSYMS_SOURCES; i++) {
        struct loaded_copy *loaded = &kernel->copies[i];
        kallsyms_deinit(&loaded->copy.list);
        free(loaded->owned_path);
        file_unmap(&loaded->file);
        buffer_deinit(&loaded->text);
    }
    free(kernel);
}

bool module_may_be_running(const char *name, const struct build_id *id)
{
    if (!id->size)
        return true;
    struct build_id running = running_module_build_id(name);
    return build_id_equals(&running, id);
}

struct build_id recorded_kernel_build_id(struct recorded_kernel *kernel)
{
    const struct image_origin *origin = &kernel->origin;
    return origin->build_id.size || !host_runs_this_kernel(origin->host)
               ? origin->build_id
               : running_kernel_build_id();
}

static void load_file(struct loaded_copy *loaded, const char *path, bool is_from_kernel)
{
    loaded->copy.path = path;
    struct stat status;
    bool is_stream = stat(path, &status) == 0 && status.st_size == 0 &&
                     (S_ISREG(status.st_mode) || (S_ISFIFO(status.st_mode) && !is_from_kernel));
    if (is_stream ? !file_read(path, &loaded->text) : !file_map(path, &loaded->file))
        loaded->copy.error = errno;
    else
        kallsyms_init(&loaded->copy.list,
                      is_stream ? bytes_of_buffer(&loaded->text) : loaded->file.bytes,
                      is_from_kernel);
}

static void load_cached(struct recorded_kernel *kernel, struct loaded_copy *loaded)
{
    // Before Linux 4.8 an entry was the file itself.
    static const char *const members[] = {"/kallsyms", ""};
    struct build_id id = recorded_kernel_build_id(kernel);
    for (size_t i = 0; id.size && kernel->finder->cache && i < ARRAY_LENGTH(members); i++) {
        if (loaded->file.bytes.size || loaded->text.count)
            return;
        free(loaded->owned_path);
        loaded->owned_path = string_format("%s/[kernel.kallsyms]/%s%s", kernel->finder->cache,
                                           build_id_text(&id).hex, members[i]);
        load_file(loaded, loaded->owned_path, true);
    }
}

// perf ends the kernel's mapping at one of these symbols, and hardly two builds have the same size.
static bool has_recorded_size(const struct image_origin *origin, const struct kallsyms *list)
{
    static const char *const ends[] = {"_etext", "_edata"};
    uint64_t base = kallsyms_address_of(list, origin->base_symbol);
    for (size_t i = 0; base && i < ARRAY_LENGTH(ends); i++)
        if (kallsyms_address_of(list, ends[i]) == base + origin->size)
            return true;
    return false;
}

static bool is_known_to_run(const struct image_origin *origin)
{
    if (!origin->build_id.size)
        return host_runs_this_kernel(origin->host);
    struct build_id running = running_kernel_build_id();
    return build_id_equals(&running, &origin->build_id);
}

static void load_running(struct recorded_kernel *kernel, struct loaded_copy *loaded)
{
    const struct image_origin *origin = &kernel->origin;
    bool is_same = is_known_to_run(origin);
    // A recorder that was killed wrote neither a build-id nor the machine's name.
    bool may_be_same = !origin->build_id.size && !host_has_other_kernel_release(origin->host) &&
                       origin->base && origin->base_symbol && origin->size;
    if (is_same || may_be_same)
        load_file(loaded, "/proc/kallsyms", true);
    if (!is_same && may_be_same && !has_recorded_size(origin, &loaded->copy.list))
        kallsyms_deinit(&loaded->copy.list);
}

static void load(struct recorded_kernel *kernel, enum kallsyms_source source)
{
    struct loaded_copy *loaded = &kernel->copies[source];
    if (source == KALLSYMS_CHOSEN && kernel->finder->paths->kallsyms) {
        load_file(loaded, kernel->finder->paths->kallsyms, false);
    } else if (source == KALLSYMS_CARRIED) {
        loaded->copy.path = "the recording's kallsyms";
        kallsyms_init(&loaded->copy.list, kernel->origin.kallsyms, true);
    } else if (source == KALLSYMS_CACHED) {
        load_cached(kernel, loaded);
    } else if (source == KALLSYMS_RUNNING) {
        load_running(kernel, loaded);
    }
    loaded->is_loaded = true;
}

const struct kallsyms_copy *recorded_kernel_kallsyms(struct recorded_kernel *kernel,
                                                     enum kallsyms_source source)
{
    pthread_mutex_lock(&kernel->finder->lock);
    if (!kernel->copies[source].is_loaded)
        load(kernel, source);
    pthread_mutex_unlock(&kernel->finder->lock);
    return &kernel->copies[source].copy;
}

bool recorded_kernel_is_running(struct recorded_kernel *kernel)
{
    return is_known_to_run(&kernel->origin) ||
           recorded_kernel_kallsyms(kernel, KALLSYMS_RUNNING)->list.lines.size;
}
