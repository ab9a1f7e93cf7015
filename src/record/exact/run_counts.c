#include "record/exact/run_counts.h"

#include "base/clock.h"
#include "base/text.h"
#include "format/branch.h"

#include <sys/stat.h>

static void add_file(struct run_counts *counts, const struct callgrind_file *file)
{
    vector_each(cost, &file->costs) {
        const struct callgrind_position *at = &file->positions.items[cost->position];
        if (!text_equals(file->events.items[cost->event], CALLGRIND_INSTRUCTIONS))
            continue;
        map_entry(&counts->counts, (struct run_count_key){callgrind_scope_of(file, at)->object,
                                                          .address = at->address})
            ->count += cost->count;
        counts->total += cost->count;
    }
    vector_each(branch, &file->branches) {
        const struct callgrind_position *at = &file->positions.items[branch->from];
        map_entry(&counts->counts,
                  (struct run_count_key){.object = callgrind_scope_of(file, at)->object,
                                         .to_object = branch->to_object,
                                         .address = at->address,
                                         .to = branch->to,
                                         .kind = branch->kind})
            ->count += branch->count;
    }
    counts->start_count += file->start_count;
}

struct error *run_counts_add(struct run_counts *counts, struct bytes text)
{
    SCOPED(callgrind_deinit) struct callgrind_file file = {0};
    TRY(callgrind_parse(&file, text, &counts->strings));
    if (file.is_cut || file.has_wrong_totals)
        return error_create("is cut short");
    add_file(counts, &file);
    return NULL;
}

void run_counts_deinit(struct run_counts *counts)
{
    map_deinit(&counts->counts);
    string_pool_deinit(&counts->strings);
}

uint64_t run_counts_distance(const struct run_counts *a, struct run_counts *b)
{
    uint64_t shared = 0;
    vector_each(own, &a->counts) {
        struct run_count_key key = own->key;
        if (key.to_object)
            continue;
        key.object = string_pool_add_string(&b->strings, key.object);
        const struct run_count *other = map_find(&b->counts, key);
        shared += other ? MINIMUM(own->count, other->count) : 0;
    }
    return a->total + b->total - 2 * shared;
}

static int compare_counts(const void *first, const void *second)
{
    const struct run_count_key *a = first, *b = second;
    int order = text_compare(a->object, b->object);
    order = order ? order : COMPARE(a->address, b->address);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : text_compare(a->to_object, b->to_object);
    return order ? order : COMPARE(a->to, b->to);
}

static const char *name_if_unchanged(const char *object, struct timespec since)
{
    struct stat status;
    bool is_same =
        object[0] == '/' && stat(object, &status) == 0 && !time_is_later(status.st_ctim, since);
    return is_same ? object : CALLGRIND_UNKNOWN;
}

struct writer {
    struct buffer *text;
    struct timespec since;
    MAP(struct { const char *key; }) aliases;
};

static void write_object(struct writer *writer, const char *key, const char *object)
{
    bool is_new = map_add(&writer->aliases, object);
    buffer_add_format(writer->text, "%s=(%u) %s\n", key, map_intern(&writer->aliases, object) + 1,
                      is_new ? name_if_unchanged(object, writer->since) : "");
}

static void write_branch(struct writer *writer, const struct run_count *branch)
{
    const struct run_count_key *key = &branch->key;
    uintmax_t count = branch->count, to = key->to;
    if (key->kind == BRANCH_CALL && key->to_object != key->object)
        write_object(writer, "cob", key->to_object);
    if (key->kind == BRANCH_CONDITIONAL)
        buffer_add_format(writer->text, "jcnd=%ju/%ju 0x%jx\n", count, count, to);
    else
        buffer_add_format(writer->text, "%s=%ju 0x%jx\n",
                          key->kind == BRANCH_CALL ? "calls" : "jump", count, to);
}

void run_counts_write(struct run_counts *counts, struct timespec since, struct buffer *text)
{
    struct writer writer = {text, since};
    vector_sort(&counts->counts, compare_counts);
    buffer_add_string(text, "# callgrind format\ncreator: callgrind-hotloop\npositions: instr\n"
                            "events: " CALLGRIND_INSTRUCTIONS "\n");
    struct run_count_key last = {0};
    vector_each(count, &counts->counts) {
        bool is_next_object = count->key.object != last.object;
        if (is_next_object)
            write_object(&writer, "ob", count->key.object);
        if (count->key.to_object)
            write_branch(&writer, count);
        buffer_add_string(text, is_next_object ? "" : "+");
        buffer_add_decimal(text, count->key.address - (is_next_object ? 0 : last.address));
        if (!count->key.to_object) {
            buffer_add_char(text, ' ');
            buffer_add_decimal(text, count->count);
        }
        buffer_add_char(text, '\n');
        last = count->key;
    }
    buffer_add_format(text, "totals: %ju\n", (uintmax_t)counts->total);
    map_deinit(&writer.aliases);
}
