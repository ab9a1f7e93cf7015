#include "harness.h"

#include "base/text.h"
#include "ingest/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// libFuzzer and the linker's --wrap pass no context, so this much is global.
static int input_descriptor;
static char input_path[sizeof "/proc/self/fd/2147483647"];

// The names are libFuzzer's and the linker's.
int start_fuzzing(const int *count, char ***words) __asm__("LLVMFuzzerInitialize");
int run_input(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");
int confined_open(const char *path, int flags, mode_t mode) __asm__("__wrap_open");
int real_open(const char *path, int flags, mode_t mode) __asm__("__real_open");
typeof(mmap) guarded_mmap __asm__("__wrap_mmap"), real_mmap __asm__("__real_mmap");
typeof(munmap) guarded_munmap __asm__("__wrap_munmap"), real_munmap __asm__("__real_munmap");

int start_fuzzing(const int *count, char ***words)
{
    (void)count, (void)words;
    unsetenv("DEBUGINFOD_URLS");
    setenv("PERF_BUILDID_DIR", SCRATCH "/cache", true);
    input_descriptor = memfd_create("input", MFD_CLOEXEC);
    snprintf(input_path, sizeof input_path, "/proc/self/fd/%d", input_descriptor);
    return 0;
}

int run_input(const uint8_t *data, size_t size)
{
    fuzz((struct bytes){data, size});
    return 0;
}

int confined_open(const char *path, int flags, mode_t mode)
{
    if (text_equals(path, input_path) ||
        (text_starts_with(path, SCRATCH "/") && !strstr(path + strlen(SCRATCH), "/..")))
        return real_open(path, flags, mode);
    errno = ENOENT;
    return -1;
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

const char *as_file(struct bytes input)
{
    if (pwrite(input_descriptor, input.data, input.size, 0) != (ssize_t)input.size ||
        ftruncate(input_descriptor, (off_t)input.size) != 0)
        abort();
    return input_path;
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
                                           BY_TIME | BY_MEMORY_LEVEL};
    struct recording recording;
    recording_init(&recording, &(struct search_paths){.symfs = SCRATCH}, 1, NULL);
    bool is_open = succeeds(recording_add(&recording, as_file(input)));
    for (size_t i = 0; is_open && i < ARRAY_LENGTH(ways); i++) {
        struct profile profile = {0};
        succeeds(recording_count(&recording, &(struct count_request){ways[i]}, &profile));
        profile_deinit(&profile);
    }
    recording_deinit(&recording);
}
