#include "record/data_file.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static void add_command_line(struct buffer *content)
{
    SCOPED_BUFFER struct buffer text = {0};
    SCOPED_VECTOR string_list words = {0};
    for (const char *word = read_text(&text, "/proc/self/cmdline"); word < text.items + text.count;
         word += strlen(word) + 1)
        vector_push(&words, word);
    perf_write_strings(content, words.items, words.count);
}

static void add_processor(struct perf_features *features)
{
    // The first processor's entry is enough, and each further one would have to be woken.
    char text[1024] = "";
    SCOPED_CLOSE int descriptor = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || read(descriptor, text, sizeof text - 1) <= 0)
        return;
    const char *model = find_field(text, "model name");
    SCOPED_FREE char *name = string_copy(model, strcspn(model, "\n"));
    if (*name)
        perf_write_string(perf_begin_feature(features, FEATURE_PROCESSOR), name);
}

// One moment on both clocks, by which readers tell a sample's time of day.
static void add_clock(struct perf_features *features)
{

    struct {
        uint32_t version, clock;
        uint64_t time_of_day, time;
    } content = {.version = 1,
                 .clock = CLOCK_MONOTONIC,
                 .time_of_day = clock_now(CLOCK_REALTIME),
                 .time = monotonic_time()};
    buffer_add(perf_begin_feature(features, FEATURE_CLOCK), &content, sizeof content);
}

// perf shows the events of a group side by side, and knows this name for a group that has none.
static void add_groups(struct perf_features *features, const struct plan *plan)
{
    SCOPED_BUFFER struct buffer groups = {0};
    uint32_t count = 0;
    vector_each(event, &plan->events) {
        uint32_t place[] = {vector_index(&plan->events, event), plan_group_size(plan, event)};
        if (event->is_member || place[1] == 1)
            continue;
        perf_write_string(&groups, "{anon_group}");
        buffer_add(&groups, place, sizeof place);
        count++;
    }
    if (!count)
        return;
    struct buffer *content = perf_begin_feature(features, FEATURE_GROUPS);
    buffer_add(content, &count, sizeof count);
    buffer_add(content, groups.items, groups.count);
}

static void add_features(struct perf_features *features, const struct perf_written_event *events,
                         const struct plan *plan)
{
    struct utsname system;
    uname(&system);
    uint32_t cpu_counts[] = {sysconf(_SC_NPROCESSORS_CONF), sysconf(_SC_NPROCESSORS_ONLN)};
    perf_write_string(perf_begin_feature(features, FEATURE_HOST_NAME), system.nodename);
    perf_write_string(perf_begin_feature(features, FEATURE_KERNEL_RELEASE), system.release);
    perf_write_string(perf_begin_feature(features, FEATURE_ARCHITECTURE), system.machine);
    buffer_add(perf_begin_feature(features, FEATURE_CPU_COUNTS), cpu_counts, sizeof cpu_counts);
    add_processor(features);
    add_command_line(perf_begin_feature(features, FEATURE_COMMAND_LINE));
    perf_write_event_names(perf_begin_feature(features, FEATURE_EVENT_NAMES), events,
                           plan->events.count);
    if (plan->events.items[0].attribute.branch_sample_type & PERF_SAMPLE_BRANCH_ANY)
        perf_begin_feature(features, FEATURE_HAS_BRANCHES);
    add_groups(features, plan);
    add_clock(features);
}

static struct error *describe_events(struct data_file *file, const struct plan *plan)
{
    SCOPED_VECTOR VECTOR(struct perf_written_event) events = {0};
    SCOPED_FREE struct perf_event_attr *attributes =
        allocate(plan->events.count, sizeof *attributes);
    uint64_t only_for_unwinding =
        PERF_SAMPLE_STACK_USER | (plan->keeps_registers ? 0 : PERF_SAMPLE_REGS_USER);
    vector_each(event, &plan->events) {
        struct perf_event_attr *written = &attributes[events.count];
        *written = event->attribute;
        if (plan->unwinds_stacks && written->sample_stack_user)
            written->sample_type &= ~only_for_unwinding;
        vector_push(&events, (struct perf_written_event){
                                 .name = event->name,
                                 .attribute = {(const uint8_t *)written, written->size},
                                 .ids = {(const uint8_t *)event->ids.items,
                                         event->ids.count * sizeof(uint64_t)}});
    }
    file->header = perf_write_start(&file->start, events.items, events.count);
    add_features(&file->features, events.items, plan);

    uint64_t in_trailer = plan->events.items[0].attribute.sample_type &
                          (FIELD_TID | FIELD_TIME | FIELD_CPU | FIELD_IDENTIFIER);
    file->writer.trailer_size = __builtin_popcountll(in_trailer) * sizeof(uint64_t);
    return perf_header_init(&file->events, bytes_of_buffer(&file->start));
}

static struct error *cannot_write(const char *path, int cause)
{
    return error_create("%s: %s; choose another file with -o", path, strerror(cause));
}

// An earlier recording is moved only once the command runs, which is too late for a refusal. In a
// sticky folder such as /tmp, only the owners of a file and of the folder may move it.
static struct error *check_can_keep(const char *path)
{
    SCOPED_FREE char *folder_path = string_format("%.*s.", path_folder_length(path), path);
    SCOPED_FREE char *old = string_format("%s.old", path);
    struct stat folder, status;
    bool is_guarded = stat(folder_path, &folder) == 0 && (folder.st_mode & S_ISVTX) &&
                      geteuid() != 0 && folder.st_uid != geteuid();
    if (lstat(path, &status) != 0)
        return NULL;
    if (is_guarded && status.st_uid != geteuid())
        return cannot_write(path, EPERM);
    if (status.st_size == 0 || lstat(old, &status) != 0)
        return NULL;
    if (is_guarded && status.st_uid != geteuid())
        return cannot_write(old, EPERM);
    return S_ISDIR(status.st_mode) ? cannot_write(old, EISDIR) : NULL;
}

static struct error *create(struct data_file *file)
{
    const char *path = file->path;
    struct stat status, own_status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return cannot_write(path, EISDIR);
    if (exists && S_ISCHR(status.st_mode)) { // such as /dev/null
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return file->descriptor < 0 ? cannot_write(path, errno) : NULL;
    }
    bool is_stream_link = text_starts_with(path, "/dev/") && lstat(path, &own_status) == 0 &&
                          S_ISLNK(own_status.st_mode);
    if (!*path || text_equals(path, "-") || is_stream_link || (exists && !S_ISREG(status.st_mode)))
        return error_usage("-o takes the name of a regular file, not \"%s\"", path);

    TRY(check_can_keep(path));
    TRY(name_lock_take(&file->lock, path));
    char *temporary = string_format("%s.XXXXXX", path);
    file->descriptor = mkostemp(temporary, O_CLOEXEC);
    if (file->descriptor >= 0) {
        file->temporary_path = temporary;
        return NULL;
    }
    struct error *error = cannot_write(path, errno);
    free(temporary);
    return error;
}

static bool write_at(const struct data_file *file, uint64_t offset, const void *data, size_t size)
{
    return lseek(file->descriptor, (off_t)offset, SEEK_SET) >= 0 &&
           file_write_all(file->descriptor, data, size);
}

struct error *data_file_init(struct data_file *file, const char *path, const struct plan *plan)
{
    *file = (struct data_file){
        .path = path, .descriptor = -1, .writer = {&file->records}, .carried = {&file->records}};
    TRY(describe_events(file, plan));
    TRY(create(file));
    if (!write_at(file, 0, file->start.items, file->start.count))
        return cannot_write(path, errno);
    carried_write_start(&file->carried, "hotloop " HOTLOOP_VERSION);
    data_file_flush(file);
    return file->failure ? cannot_write(path, file->failure) : NULL;
}

struct error *data_file_publish(struct data_file *file)
{
    if (!file->temporary_path)
        return NULL;
    SCOPED_FREE char *old = string_format("%s.old", file->path);
    struct stat status;
    if (stat(file->path, &status) == 0 && status.st_size > 0 && rename(file->path, old) != 0)
        return cannot_write(old, errno);
    if (rename(file->temporary_path, file->path) != 0)
        return cannot_write(file->path, errno);
    free(file->temporary_path);
    file->temporary_path = NULL;
    return NULL;
}

// New records overwrite the features, so the header claims none until they are back.
static bool append(struct data_file *file)
{
    struct perf_file_header header = file->header;
    uint64_t end = header.records.offset + header.records.size;
    header.records.size += file->records.count;
    memcpy(header.features, file->features.present, sizeof header.features);
    perf_write_features(&file->records, &file->features, end + file->records.count);
    bool is_written = write_at(file, 0, &file->header, sizeof header) &&
                      write_at(file, end, file->records.items, file->records.count) &&
                      write_at(file, 0, &header, sizeof header);
    if (is_written)
        file->header.records = header.records;
    return is_written;
}

// Keeps those records that did find room on the disk, less the room that the features need.
static void append_what_fits(struct data_file *file, size_t size)
{
    uint64_t end = file->header.records.offset + file->header.records.size;
    uint64_t kept_end = end + (file->records.count - size);
    off_t file_size = lseek(file->descriptor, 0, SEEK_END);
    uint64_t room = file_size > (off_t)kept_end ? file_size - kept_end : 0;
    struct cursor stream =
        cursor_over(bytes_slice(bytes_of_buffer(&file->records), 0, MINIMUM(size, room)), false);
    size_t offered = stream.left;
    for (struct perf_record record; perf_record_next(&stream, &record);)
        ;
    file->records.count = offered - stream.left;
    if (append(file))
        ftruncate(file->descriptor, (off_t)(end + file->records.count));
}

void data_file_flush(struct data_file *file)
{
    size_t size = file->records.count;
    if (size && !file->failure && !append(file)) {
        file->failure = errno;
        append_what_fits(file, size);
    }
    file->records.count = 0;
}

uint64_t data_file_size(const struct data_file *file)
{
    return file->header.records.offset + file->header.records.size + file->records.count;
}

void data_file_deinit(struct data_file *file)
{
    if (!file->path)
        return;
    if (file->temporary_path)
        unlink(file->temporary_path);
    free(file->temporary_path);
    close_variable(&file->descriptor);
    name_lock_release(&file->lock);
    perf_header_deinit(&file->events);
    perf_features_deinit(&file->features);
    buffer_deinit(&file->start);
    buffer_deinit(&file->records);
}
