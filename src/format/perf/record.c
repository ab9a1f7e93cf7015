#include "format/perf/record.h"

#include "base/text.h"
#include "base/utf8.h"

enum {
    PROTECTION_EXECUTE = 4,
    KSYMBOL_UNREGISTER = 1,
    LONGEST_COMM = 15
};

uint64_t perf_record_payload_size(const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    if (record->type == RECORD_AUXTRACE)
        return cursor_u64(&cursor);
    return ((uint64_t)cursor_u32(&cursor) + 7) & ~(uint64_t)7;
}

bool perf_parse_mmap(const struct perf_record *record, struct perf_mmap *mmap)
{
    struct cursor cursor = perf_record_cursor(record);
    *mmap = (struct perf_mmap){.pid = (int32_t)cursor_u32(&cursor)};
    cursor_u32(&cursor); // tid
    mmap->start = cursor_u64(&cursor);
    mmap->size = cursor_u64(&cursor);
    mmap->file_offset = cursor_u64(&cursor);
    mmap->is_executable = !(record->misc & MISC_MMAP_DATA);
    if (record->type == RECORD_MMAP2) {
        if (record->misc & MISC_MMAP_BUILD_ID) {
            uint8_t size = cursor_u8(&cursor);
            cursor_take(&cursor, 3);
            struct bytes id = cursor_take(&cursor, BUILD_ID_MAX_SIZE);
            mmap->build_id = build_id_from(bytes_slice(id, 0, size));
        } else {
            mmap->device_major = cursor_u32(&cursor);
            mmap->device_minor = cursor_u32(&cursor);
            mmap->inode = cursor_u64(&cursor);
            mmap->generation = cursor_u64(&cursor);
        }
        uint32_t protection = cursor_u32(&cursor);
        cursor_u32(&cursor); // flags
        if (protection)
            mmap->is_executable = protection & PROTECTION_EXECUTE;
    }
    mmap->path = bytes_before_nul(cursor_rest(&cursor));
    return !cursor.overrun;
}

// A build-id starts with its size, where a device has its major number: 8 is both lld's short id
// and the first SCSI disk. The minor number then tells, since it has only 20 bits.
bool perf_mmap_may_name_device(const struct perf_record *record)
{
    enum {
        DEVICE_OFFSET = 32,
        MAJOR_BITS = 12,
        MINOR_BITS = 20,
        MD5_SIZE = 16
    };
    struct cursor cursor = cursor_over(bytes_from(record->body, DEVICE_OFFSET), record->swapped);
    uint32_t major = cursor_u32(&cursor), minor = cursor_u32(&cursor);
    // No disk of today has either of these numbers.
    return major != MD5_SIZE && major != BUILD_ID_MAX_SIZE && !(major >> MAJOR_BITS) &&
           !(minor >> MINOR_BITS);
}

bool perf_path_is_anonymous(const char *path)
{
    static const char *const starts[] = {"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
                                         "/memfd:", "[",         "anon_inode:"};
    return !path[0] || TEXT_FITS_ANY(path, text_starts_with, starts);
}

bool perf_parse_comm(const struct perf_record *record, struct perf_comm *comm)
{
    struct cursor cursor = perf_record_cursor(record);
    comm->pid = (int32_t)cursor_u32(&cursor);
    comm->tid = (int32_t)cursor_u32(&cursor);
    comm->name = bytes_before_nul(cursor_rest(&cursor));
    if (comm->name.size == LONGEST_COMM) // the kernel cuts it at any byte
        comm->name = utf8_whole_characters(comm->name);
    comm->is_exec = record->misc & MISC_COMM_EXEC;
    return !cursor.overrun;
}

bool perf_parse_fork(const struct perf_record *record, struct perf_fork *fork)
{
    struct cursor cursor = perf_record_cursor(record);
    fork->pid = (int32_t)cursor_u32(&cursor);
    fork->parent_pid = (int32_t)cursor_u32(&cursor);
    fork->tid = (int32_t)cursor_u32(&cursor);
    fork->parent_tid = (int32_t)cursor_u32(&cursor);
    return !cursor.overrun;
}

bool perf_parse_ksymbol(const struct perf_record *record, struct perf_ksymbol *ksymbol)
{
    struct cursor cursor = perf_record_cursor(record);
    ksymbol->start = cursor_u64(&cursor);
    ksymbol->size = cursor_u32(&cursor);
    cursor_u16(&cursor); // kind
    ksymbol->is_removed = cursor_u16(&cursor) & KSYMBOL_UNREGISTER;
    ksymbol->name = bytes_before_nul(cursor_rest(&cursor));
    return !cursor.overrun;
}

bool perf_parse_build_id(const struct perf_record *record, struct perf_build_id *build_id)
{
    struct cursor cursor = perf_record_cursor(record);
    cursor_u32(&cursor); // pid
    struct bytes id = cursor_take(&cursor, BUILD_ID_MAX_SIZE);
    uint8_t size = cursor_u8(&cursor);
    cursor_take(&cursor, 3);
    if (record->misc & MISC_BUILD_ID_HAS_SIZE)
        id = bytes_slice(id, 0, size);
    *build_id = (struct perf_build_id){.mode = perf_record_mode(record),
                                       .id = build_id_from(id),
                                       .path = bytes_before_nul(cursor_rest(&cursor))};
    return !cursor.overrun;
}

uint64_t perf_parse_lost(const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    if (record->type == RECORD_LOST)
        cursor_u64(&cursor); // event id
    else if (record->misc & MISC_LOST_TO_FILTER)
        return 0; // the user asked for that
    return cursor_u64(&cursor);
}

struct bytes perf_parse_compressed(const struct perf_record *record)
{
    if (record->type == RECORD_COMPRESSED)
        return record->body;
    // The newer kind is padded to 8 bytes, so it states its size.
    struct cursor cursor = perf_record_cursor(record);
    return cursor_take(&cursor, cursor_u64(&cursor));
}

bool perf_parse_deferred_chain(const struct perf_record *record, struct perf_deferred_chain *chain)
{
    struct cursor cursor = perf_record_cursor(record);
    chain->cookie = cursor_u64(&cursor);
    chain->addresses = cursor_take_array(&cursor, cursor_u64(&cursor), sizeof(uint64_t));
    if (chain->addresses.size && load_u64(chain->addresses.data, record->swapped) == CHAIN_USER)
        chain->addresses = bytes_from(chain->addresses, sizeof(uint64_t));
    return !cursor.overrun;
}
