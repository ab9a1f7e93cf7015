#include "record/kernel.h"

#include "base/file.h"
#include "base/sort.h"
#include "code/files/running_kernel.h"
#include "format/kallsyms.h"
#include "record/refusal.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 16,
    READ_AHEAD_SIZE = 1 << 17,
    LATEST_BASE_SYMBOL = 1 << 17, // only per-CPU variables come before it
    LARGEST_PROGRAM = UINT16_MAX
};

static bool read_more(struct symbol_reader *reader)
{
    struct buffer *text = &reader->text;
    if (reader->is_at_end)
        return false;
    if (!text->capacity)
        reader->descriptor = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    vector_reserve(text, text->count + READ_SIZE);
    ssize_t size = read(reader->descriptor, text->items + text->count, READ_SIZE);
    text->count += MAXIMUM(size, 0);
    const char *end = memrchr(text->items, '\n', text->count);
    reader->lines = bytes_slice(bytes_of_buffer(text), 0, end ? end + 1 - text->items : 0);
    reader->is_at_end = size <= 0;
    return size > 0;
}

// Without CONFIG_KALLSYMS_ALL the list starts at _stext, which on ARM comes after _text.
static void find_text(struct kernel *kernel)
{
    struct symbol_reader *reader = &kernel->symbols;
    kernel->text_symbol = "_text";
    while (!kernel->text && reader->text.count < LATEST_BASE_SYMBOL && read_more(reader))
        kernel->text = kallsyms_address_of(&(struct kallsyms){.lines = reader->lines}, "_text");
    if (!kernel->text &&
        (kernel->text = kallsyms_address_of(&(struct kallsyms){.lines = reader->lines}, "_stext")))
        kernel->text_symbol = "_stext";
}

static int compare_modules(const void *a, const void *b)
{
    return COMPARE(((const struct kernel_module *)a)->start,
                   ((const struct kernel_module *)b)->start);
}

static void list_modules(struct kernel *kernel)
{
    SCOPED_BUFFER struct buffer text = {0};
    read_text(&text, "/proc/modules");
    for (char *rest = text.items, *line; (line = strsep(&rest, "\n"));) {
        char name[64];
        uint64_t size = 0, start = 0;
        if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &size, &start) == 3 &&
            start)
            vector_push(&kernel->modules, (struct kernel_module){.name = string_duplicate(name),
                                                                 .start = start,
                                                                 .end = start + size});
    }
    vector_sort(&kernel->modules, compare_modules);
    // The size includes the data, which since Linux 6.4 lies elsewhere.
    for (size_t i = 1; i < kernel->modules.count; i++) {
        struct kernel_module *module = &kernel->modules.items[i];
        module[-1].end = MINIMUM(module[-1].end, module->start);
    }
}

static runtime_address next_module_start(const struct kernel *kernel, runtime_address address)
{
    size_t next = count_up_to(kernel->modules.items, kernel->modules.count, start, address);
    return next < kernel->modules.count ? kernel->modules.items[next].start : UINTPTR_MAX;
}

static void write_mapping(struct data_file *file, struct perf_mmap mmap, struct build_id build_id)
{
    mmap.pid = UNKNOWN_TASK;
    mmap.is_executable = true;
    mmap.build_id = build_id;
    perf_write_mmap(file->writer, MODE_KERNEL, &mmap);
}

void kernel_write_mappings(struct kernel *kernel, struct data_file *file, record_warning *warn)
{
    find_text(kernel);
    if (!kernel->text)
        warn_format(warn,
                    "the kernel's functions will have no names, since it hides its addresses "
                    "(kernel.kptr_restrict is %ld); run `sudo sysctl kernel.kptr_restrict=0`",
                    kernel_setting("kptr_restrict", 0));
    list_modules(kernel);

    // Where the kernel's code ends is told only far down its list of symbols.
    runtime_address end = kernel->text ? next_module_start(kernel, kernel->text) : 0;
    SCOPED_FREE char *name = string_format("[kernel.kallsyms]%s", kernel->text_symbol);
    write_mapping(file,
                  (struct perf_mmap){.start = kernel->text,
                                     .size = end - kernel->text,
                                     .file_offset = kernel->text,
                                     .path = bytes_of_text(name)},
                  running_kernel_build_id());
    vector_each(module, &kernel->modules) {
        SCOPED_FREE char *path = string_format("[%s]", module->name);

        write_mapping(file,
                      (struct perf_mmap){.start = module->start,
                                         .size = module->end - module->start,
                                         .path = bytes_of_text(path)},
                      running_module_build_id(module->name));
    }
}

struct hits {
    const struct sort_item *items; // ascending
    size_t count;
};

// The kernel's own symbols come first and in order, then the modules'.
static bool has_read_past(const struct symbol_reader *reader, runtime_address address)
{
    struct bytes lines = reader->lines;
    const char *before = lines.size ? memrchr(lines.data, '\n', lines.size - 1) : NULL;
    return before && lines.data[lines.size - 2] != ']' && strtoull(before + 1, NULL, 16) > address;
}

static bool is_among_modules(const struct symbol_reader *reader)
{
    return reader->lines.size >= 2 && reader->lines.data[reader->lines.size - 2] == ']';
}

// The modules' symbols change places as modules come and go, so no pause falls among them.
static void read_symbols(struct kernel *kernel, size_t most)
{
    struct symbol_reader *reader = &kernel->symbols;
    size_t start = reader->text.count;
    while ((reader->text.count - start < most || is_among_modules(reader)) &&
           !has_read_past(reader, kernel->highest_hit) && read_more(reader))
        continue;
}

void kernel_read_ahead(struct kernel *kernel)
{
    if (kernel->text && kernel->hits.count)
        read_symbols(kernel, READ_AHEAD_SIZE);
}

static void add_line(struct buffer *text, runtime_address address, char type, struct bytes name,
                     const char *module)
{
    buffer_add_format(text, "%016" PRIx64 " %c %.*s", address, type, (int)name.size, name.data);
    if (module)
        buffer_add_format(text, "\t[%s]", module);
    buffer_add_char(text, '\n');
}

// The symbol at `first`, by which a reader places the list, and each that was hit before `end`.
static void add_hit_symbols(struct buffer *text, const struct kallsyms *list, struct hits hits,
                            runtime_address first, runtime_address end, const char *module)
{
    runtime_address named_to = 0;
    size_t next = count_up_to(hits.items, hits.count, key, first);
    for (runtime_address address = first; address < end;
         address = next < hits.count ? hits.items[next++].key : end) {
        struct kallsyms_symbol symbol;
        if (address < named_to || !kallsyms_find(list, address, &symbol))
            continue;
        if (named_to && named_to < symbol.address)
            add_line(text, named_to, KALLSYMS_GAP, bytes_of_text("-"), module);
        add_line(text, symbol.address, symbol.is_code ? 't' : 'd', symbol.name, module);
        named_to = symbol.address + symbol.size;
    }
    if (named_to)
        add_line(text, named_to, KALLSYMS_GAP, bytes_of_text("-"), module);
}

// The kernel announces BPF programs as they are loaded, but not those that were there before. Its
// list has no sizes, and modules lie among them.
static void write_hit_programs(const struct kernel *kernel, struct data_file *file,
                               const struct kallsyms *all, struct hits hits)
{
    SCOPED(kallsyms_deinit) struct kallsyms programs;
    kallsyms_init_module(&programs, all, "bpf");
    struct kallsyms_symbol found = {0}, other;
    vector_each(hit, &hits) {
        if (hit->key - found.address < found.size || kallsyms_find(all, hit->key, &other) ||
            !kallsyms_find(&programs, hit->key, &found))
            continue;
        uint64_t room = next_module_start(kernel, found.address) - found.address;
        uint32_t size = MINIMUM(found.size, MINIMUM(room, LARGEST_PROGRAM));
        if (hit->key - found.address < size)
            perf_write_ksymbol(file->writer, &(struct perf_ksymbol){.start = found.address,
                                                                    .size = size,
                                                                    .is_removed = false,
                                                                    .name = found.name});
    }
}

static void carry(struct data_file *file, enum carried_file_kind kind, const char *path,
                  struct bytes content)
{
    struct carried_file carried = {
        .kind = kind, .pid = CARRIED_ANY_PID, .path = bytes_of_text(path)};
    carried_write_content(&file->carried, carried_write_file(&file->carried, &carried), content);
}

void kernel_carry_symbols(struct kernel *kernel, struct data_file *file)
{
    SCOPED_VECTOR VECTOR(struct sort_item) sorted = {0};
    vector_each(hit, &kernel->hits)
        vector_push(&sorted, (struct sort_item){hit->key});
    if (!kernel->text || !sorted.count)
        return;
    sort_by_key(sorted.items, sorted.count);
    struct hits hits = {sorted.items, sorted.count};

    read_symbols(kernel, SIZE_MAX);
    SCOPED_BUFFER struct buffer text = {0};
    SCOPED(kallsyms_deinit) struct kallsyms all;
    kallsyms_init(&all, kernel->symbols.lines, true);
    add_line(&text, kernel->text, 'T', bytes_of_text(kernel->text_symbol), NULL);
    add_hit_symbols(&text, &all, hits, kernel->text, UINT64_MAX, NULL);
    vector_each(module, &kernel->modules) {
        if (count_up_to(hits.items, hits.count, key, module->start - 1) ==
            count_up_to(hits.items, hits.count, key, module->end - 1))
            continue;
        SCOPED(kallsyms_deinit) struct kallsyms own;
        kallsyms_init_module(&own, &all, module->name);
        add_hit_symbols(&text, &own, hits, kallsyms_first_code(&own), module->end, module->name);
    }
    write_hit_programs(kernel, file, &all, hits);
    carry(file, CARRIED_KALLSYMS, "/proc/kallsyms", bytes_of_buffer(&text));
}

void kernel_carry_vdso(struct data_file *file)
{
    struct bytes vdso = own_vdso();
    if (vdso.size)
        carry(file, CARRIED_VDSO, "[vdso]", vdso);
}

bool kernel_carry_vdso_32(struct data_file *file, const struct perf_mmap *mmap, struct buffer *vdso)
{
    enum {
        MAX_SIZE = 64 << 10
    };
    SCOPED_CLOSE int memory = open_task_memory(mmap->pid);
    SCOPED_FREE uint8_t *bytes = allocate(MAX_SIZE, 1);
    ssize_t size = pread(memory, bytes, MINIMUM(mmap->size, MAX_SIZE), (off_t)mmap->start);
    if (size != (ssize_t)mmap->size || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    buffer_add(vdso, bytes, size);
    carry(file, CARRIED_VDSO_32, "[vdso]", bytes_of_buffer(vdso));
    return true;
}

void kernel_deinit(struct kernel *kernel)
{
    vector_each(module, &kernel->modules)
        free(module->name);
    vector_deinit(&kernel->modules);
    map_deinit(&kernel->hits);
    if (kernel->symbols.text.capacity)
        close_variable(&kernel->symbols.descriptor);
    buffer_deinit(&kernel->symbols.text);
}
