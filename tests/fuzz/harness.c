#include "harness.h"

#include "base/text.h"
#include "ingest/recording.h"

#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum part {
    PART_MAIN,
    PART_DEBUG,
    PART_SOURCE,
    PARTS
};

// libFuzzer and the linker's --wrap pass no context, so this much is global.
static struct {
    int descriptor;
    char path[sizeof "/proc/self/fd/2147483647"];
    size_t size;
} parts[PARTS];
static bool is_confined; // not between inputs, when libFuzzer reads its own files
static bool stands_for_system;

// The names are libFuzzer's and the linker's.
int start_fuzzing(const int *count, char ***words) __asm__("LLVMFuzzerInitialize");
int run_input(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");
int confined_open(const char *path, int flags, mode_t mode) __asm__("__wrap_open");
int real_open(const char *path, int flags, mode_t mode) __asm__("__real_open");
typeof(stat) confined_stat __asm__("__wrap_stat"), real_stat __asm__("__real_stat");
typeof(mmap) guarded_mmap __asm__("__wrap_mmap"), real_mmap __asm__("__real_mmap");
typeof(munmap) guarded_munmap __asm__("__wrap_munmap"), real_munmap __asm__("__real_munmap");

int start_fuzzing(const int *count, char ***words)
{
    (void)count, (void)words;
    unsetenv("DEBUGINFOD_URLS");
    setenv("PERF_BUILDID_DIR", SCRATCH "/cache", true);
    for (size_t i = 0; i < PARTS; i++) {
        parts[i].descriptor = memfd_create("input", MFD_CLOEXEC);
        snprintf(parts[i].path, sizeof parts[i].path, "/proc/self/fd/%d", parts[i].descriptor);
    }
    return 0;
}

int run_input(const uint8_t *data, size_t size)
{
    is_confined = true;
    fuzz((struct bytes){data, size});
    is_confined = false;
    return 0;
}

// The path to use instead. No file has the empty one.
static const char *confine(const char *path)
{
    static const struct {
        const char *suffix;
        enum part part;
    } stand_ins[] = {
        {".debug", PART_DEBUG}, {".dwo", PART_DEBUG}, {".dwp", PART_DEBUG}, {".c", PART_SOURCE}};
    if (!is_confined)
        return path;
    for (size_t i = 0; i < ARRAY_LENGTH(stand_ins); i++)
        if (parts[stand_ins[i].part].size && text_ends_with(path, stand_ins[i].suffix))
            return parts[stand_ins[i].part].path;
    if (stands_for_system && (text_starts_with(path, "/proc/") || text_starts_with(path, "/sys/")))
        return parts[PART_MAIN].path;
    bool is_scratch = text_starts_with(path, SCRATCH "/") && !strstr(path + strlen(SCRATCH), "/..");
    bool is_part =
        text_equals(path, parts[PART_MAIN].path) || text_equals(path, second_part_path());
    return is_scratch || is_part ? path : "";
}

int confined_open(const char *path, int flags, mode_t mode)
{
    return real_open(confine(path), flags, mode);
}

int confined_stat(const char *path, struct stat *status)
{
    return real_stat(confine(path), status);
}

static size_t rest_of_page(size_t size)
{
    return -size % (size_t)getpagesize();
}

// ASan does not know where a mapped file ends.
void *guarded_mmap(void *address, size_t size, int access, int flags, int descriptor, off_t offset)
{
    char *data = real_mmap(address, size, access, flags, descriptor, offset);
    if (data != MAP_FAILED && descriptor >= 0)
        ASAN_POISON_MEMORY_REGION(data + size, rest_of_page(size));
    return data;
}

int guarded_munmap(void *data, size_t size)
{
    ASAN_UNPOISON_MEMORY_REGION((char *)data + size, rest_of_page(size));
    return real_munmap(data, size);
}

static void fill(enum part part, struct bytes content)
{
    // Long ago, or source would be newer than its binary, and so stale.
    static const struct timespec times[2] = {{.tv_sec = 1000000000}, {.tv_sec = 1000000000}};
    int descriptor = parts[part].descriptor;
    if (pwrite(descriptor, content.data, content.size, 0) != (ssize_t)content.size ||
        ftruncate(descriptor, (off_t)content.size) != 0 ||
        (part != PART_MAIN && futimens(descriptor, times) != 0))
        abort();
    parts[part].size = content.size;
}

const char *as_file(struct bytes input)
{
    fill(PART_MAIN, input);
    return parts[PART_MAIN].path;
}

const char *as_files(struct bytes input)
{
    for (enum part part = 0; part < PARTS; part++) {
        const uint8_t *divider =
            input.size ? memmem(input.data, input.size, PART_DIVIDER, strlen(PART_DIVIDER)) : NULL;
        size_t size = divider ? (size_t)(divider - input.data) : input.size;
        fill(part, bytes_slice(input, 0, size));
        input = bytes_from(input, size + strlen(PART_DIVIDER));
    }
    return parts[PART_MAIN].path;
}

const char *second_part_path(void)
{
    return parts[PART_DEBUG].path;
}

void as_system_files(struct bytes input)
{
    fill(PART_MAIN, input);
    stands_for_system = true;
}

bool parse_line(char *line, unsigned groups, struct options *options)
{
    SCOPED_VECTOR VECTOR(char *) words = {0};
    vector_push(&words, "hotloop");
    for (char *word; (word = strtok_r(line, " ", &line));)
        vector_push(&words, word);
    vector_push(&words, NULL);
    optind = 0; // makes getopt start anew
    return succeeds(options_parse(options, groups, (int)words.count - 2, words.items + 1));
}

bool run_command(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *line = string_vformat(format, arguments);
    va_end(arguments);
    SCOPED(options_deinit) struct options options = {0};
    if (!parse_line(line, command->option_groups, &options))
        abort();
    return succeeds(command->run(&options));
}

void touch(struct bytes bytes)
{
    const volatile uint8_t *data = bytes.data;
    for (size_t i = 0; i < bytes.size; i++)
        (void)data[i];
}

void touch_string(const char *text)
{
    if (text)
        touch((struct bytes){(const uint8_t *)text, strlen(text) + 1});
}

bool succeeds(struct error *error)
{
    if (!error)
        return true;
    touch_string(error->message);
    error_destroy(error);
    return false;
}

void count_recording(struct bytes input)
{
    static const unsigned ways[] = {0, BY_STACK | BY_BRANCH | BY_THREAD | BY_THREAD_NAME | BY_CPU |
                                           BY_TIME | BY_MEMORY_LEVEL | BY_REGISTERS | BY_WAITER};
    struct recording recording;
    recording_init(&recording, &(struct search_paths){.symfs = SCRATCH}, 1, NULL);
    bool is_open = succeeds(recording_add(&recording, as_file(input)));
    for (size_t i = 0; is_open && i < ARRAY_LENGTH(ways); i++) {
        struct profile profile = {0};
        succeeds(recording_count(&recording, &(struct count_request){ways[i]}, &profile));
        profile_deinit(&profile);
    }
    SCOPED(archive_contents_deinit) struct archive_contents contents = {0};
    recording_finder(&recording)->output = &contents;
    if (is_open)
        succeeds(recording_redact(&recording));
    recording_deinit(&recording);
}
