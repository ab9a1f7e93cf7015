#include "record/jvm_agent/dump_writer.h"

#include "format/jit/agent_dump.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    MAGIC = 0x4a695444,
    KIND_LOAD = 0,
    KIND_LINES = 2
};

struct record_header {
    uint32_t kind, size;
    uint64_t time;
};

struct load_record {
    struct record_header header;
    uint32_t pid, tid;
    uint64_t address, code_address, code_size, index;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int descriptor = -1;
static void *announcement; // a recorder learns of the dump by this executable mapping of it
static uint64_t load_count;

// The JVM reports code only some time after it has begun to run. But it reports in order, so since
// the last unloading nothing else can have run at that address. Each load is dated back to then.
static uint64_t load_time;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void close_dump(void)
{
    if (announcement != MAP_FAILED)
        munmap(announcement, 1);
    close(descriptor);
    descriptor = -1;
}

static bool is_still_open(void)
{
    struct stat status;
    if (descriptor >= 0 && (fstat(descriptor, &status) != 0 || !status.st_nlink))
        close_dump();
    return descriptor >= 0;
}

static void write_parts(const struct iovec *parts, int count)
{
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (writev(descriptor, parts, count) != (ssize_t)size)
        close_dump();
}

static void create_dump(void)
{
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");
    char path[sizeof AGENT_DUMP_PATH + sizeof "2147483647"];
    snprintf(path, sizeof path, AGENT_DUMP_PATH, getpid());
    unlink(path); // that of an earlier process with this pid
    descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return;
    load_time = now();
    struct agent_dump_header header = {.magic = MAGIC,
                                       .version = 1,
                                       .size = sizeof header,
                                       .machine = own_header.e_machine,
                                       .mark = AGENT_DUMP_MARK,
                                       .pid = getpid(),
                                       .time = load_time};
    // This fails where /tmp is mounted noexec. hotloop's recorder knows the path anyway.
    announcement = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0);
    write_parts(&(struct iovec){&header, sizeof header}, 1);
}

bool dump_open(void)
{
    pthread_mutex_lock(&lock);
    if (!is_still_open())
        create_dump();
    bool is_open = descriptor >= 0;
    pthread_mutex_unlock(&lock);
    return is_open;
}

bool dump_is_wanted(void)
{
    pthread_mutex_lock(&lock);
    bool is_open = is_still_open();
    pthread_mutex_unlock(&lock);
    return is_open;
}

void dump_add_code(const char *name, const void *code, size_t size, const void *lines,
                   size_t lines_size)
{
    size_t name_size = strlen(name) + 1;
    pthread_mutex_lock(&lock);
    struct record_header table = {
        .kind = KIND_LINES, .size = sizeof table + lines_size, .time = load_time};
    struct load_record load = {
        .header = {.kind = KIND_LOAD, .size = sizeof load + name_size + size, .time = load_time},
        .pid = getpid(),
        .tid = gettid(),
        .address = (uintptr_t)code,
        .code_address = (uintptr_t)code,
        .code_size = size,
        .index = load_count++};
    const struct iovec parts[] = {{&table, lines_size ? sizeof table : 0},
                                  {(void *)lines, lines_size},
                                  {&load, sizeof load},
                                  {(void *)name, name_size},
                                  {(void *)code, size}};
    if (descriptor >= 0)
        write_parts(parts, sizeof parts / sizeof *parts);
    pthread_mutex_unlock(&lock);
}

void dump_note_unload(void)
{
    pthread_mutex_lock(&lock);
    load_time = now();
    pthread_mutex_unlock(&lock);
}
