#include "format/pmclog.h"

enum {
    WORD = 4, // every field is a multiple of this
    OLD_INITIALIZE = 2,
    OLD_INITIALIZE_SIZE = 20,
    PROCESSOR_NAME_SIZE = 64,
    LEAST_INITIALIZE_SIZE = 104, // on i386, whose time_t has 32 bits
    MOST_INITIALIZE_SIZE = 256,
};

static bool is_initialize(uint32_t word)
{
    uint32_t type = (uint8_t)(word >> 16), size = (uint16_t)word;
    return word >> 24 == PMCLOG_MAGIC && (type == OLD_INITIALIZE || type == PMCLOG_INITIALIZE) &&
           size >= OLD_INITIALIZE_SIZE && size <= MOST_INITIALIZE_SIZE;
}

bool pmclog_recognise(struct bytes start)
{
    return start.size >= WORD && (is_initialize(load_u32(start.data, false)) ||
                                  is_initialize(load_u32(start.data, true)));
}

static bool is_printable(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    return true;
}

// Since version 9 a word of padding keeps the 64-bit fields aligned.
static uint32_t read_padding(const struct pmclog_header *header, struct cursor *body)
{
    return header->layout == PMCLOG_VERSION_3 ? 0 : cursor_u32(body);
}

// The log does not state its pointer width. In a mapping, the word after the address's first is
// either the start of a path or the rest of a page's address, which is never all text.
static bool has_wide_addresses(const struct pmclog_header *header, struct bytes log, bool likely)
{
    struct cursor stream = cursor_over(log, header->swapped);
    for (struct pmclog_record record; pmclog_next(header, &stream, &record);) {
        if (record.type != PMCLOG_MAP_IN)
            continue;
        struct cursor body = cursor_over(record.body, header->swapped);
        cursor_u32(&body);
        read_padding(header, &body);
        cursor_u32(&body);
        return !is_printable(cursor_take(&body, WORD));
    }
    return likely;
}

// Kinds of processor are numbered in blocks of 256.
enum processor_family {
    FAMILY_X86,
    FAMILY_XSCALE,
    FAMILY_MIPS,
    FAMILY_POWERPC,
    FAMILY_GENERIC,
    FAMILY_ARMV7,
    FAMILY_ARMV8,
};

static const char *machine_of(const struct pmclog_header *header, uint32_t family)
{
    bool is_wide = header->is_64_bit, is_big_endian = header->swapped != HOST_IS_BIG_ENDIAN;
    switch (family) {
    case FAMILY_X86: return is_wide ? "amd64" : "i386";
    case FAMILY_MIPS:
        return is_big_endian ? (is_wide ? "mips64" : "mips") : (is_wide ? "mips64el" : "mipsel");
    case FAMILY_POWERPC: return !is_wide ? "powerpc" : is_big_endian ? "powerpc64" : "powerpc64le";
    case FAMILY_XSCALE:
    case FAMILY_ARMV7: return is_big_endian ? "armeb" : "arm";
    case FAMILY_ARMV8: return "arm64";
    default: return NULL;
    }
}

// The time is a struct timespec, with a long of nanoseconds.
static void read_clock(struct pmclog_header *header, struct cursor *body, bool is_narrow_time)
{
    uint64_t frequency = cursor_u64(body);
    uint64_t seconds = cursor_word(body, !is_narrow_time);
    uint64_t nanoseconds = cursor_word(body, header->is_64_bit);
    if (!is_narrow_time && !header->is_64_bit)
        cursor_u32(body);
    if (frequency) {
        header->first_time = seconds * 1000000000 + nanoseconds;
        header->nanoseconds_per_tick = 1e9 / (double)frequency;
    }
}

static struct error *check_version(uint32_t version, uint32_t first_word)
{
    unsigned major = version >> 24, minor = (uint8_t)(version >> 16);
    bool is_old = (uint8_t)(first_word >> 16) == OLD_INITIALIZE;
    if (is_old ? major == PMCLOG_VERSION_3
               : (major == PMCLOG_VERSION_9 || major == PMCLOG_VERSION_10) &&
                     (uint16_t)first_word >= LEAST_INITIALIZE_SIZE)
        return NULL;
    return error_create("is a hwpmc log of version %u.%u, and hotloop reads 3, 9 and 10; %s", major,
                        minor,
                        major > PMCLOG_VERSION_10 ? "look for a newer hotloop"
                                                  : "read it with that system's pmcstat");
}

struct error *pmclog_header_init(struct pmclog_header *header, struct bytes log)
{
    *header = (struct pmclog_header){.swapped = !is_initialize(load_u32(log.data, false))};
    uint32_t first_word = load_u32(log.data, header->swapped);
    size_t size = (uint16_t)first_word;
    header->layout = size == OLD_INITIALIZE_SIZE ? PMCLOG_VERSION_3 : PMCLOG_VERSION_9;
    struct cursor stream = cursor_over(log, header->swapped);
    struct pmclog_record record;
    if (!pmclog_next(header, &stream, &record))
        return error_create(
            "is a hwpmc log that ends in its first record; copy or record it again");

    struct cursor body = cursor_over(record.body, header->swapped);
    uint32_t version = cursor_u32(&body), family = cursor_u32(&body) >> 8;
    TRY(check_version(version, first_word));
    header->layout = version >> 24;
    header->minor_version = (uint8_t)(version >> 16);
    header->first_stamp = record.stamp;
    bool is_narrow_time = size == LEAST_INITIALIZE_SIZE;
    header->is_64_bit = has_wide_addresses(header, log, !is_narrow_time && family != FAMILY_ARMV7);
    header->is_x86 = family == FAMILY_X86;
    header->machine = machine_of(header, family);
    read_clock(header, &body, is_narrow_time);
    header->processor = bytes_before_nul(cursor_take(&body, PROCESSOR_NAME_SIZE));
    return NULL;
}

// Four pairs of bytes give each part's type and its length in addresses.
struct bytes pmclog_skip_parts(const struct pmclog_header *header, struct bytes parts)
{
    enum {
        LIST_SIZE = 8,
        PART_CHAIN = 1 // zero ends the list
    };
    struct cursor rest = cursor_over(parts, false);
    struct cursor list = cursor_over(cursor_take(&rest, LIST_SIZE), false);
    while (cursor_u8(&list) > PART_CHAIN)
        cursor_take(&rest, cursor_u8(&list) * pmclog_address_size(header));
    return cursor_rest(&rest);
}

enum {
    MODE_COUNTS_ONLY = 1,
    MODE_PER_PROCESS = 2,
};

// A counter's id has had three layouts, and version 9 does not say which of the last two it has:
//
//     up to FreeBSD 11    CPU 31-24    mode 23-16    class 15-8    row 7-0
//     FreeBSD 12          CPU 31-20    mode 19-12    class 11-8    row 7-0
//     later               CPU 31-20    mode 19-16    class 15-8    row 7-0
//
// No class reaches bit 13, and those that reach bit 12 are not of x86.
static unsigned mode_of(const struct pmclog_header *header, uint32_t id)
{
    unsigned low = id >> 12 & 0xf, high = id >> 16 & 0xf;
    bool is_low =
        header->layout == PMCLOG_VERSION_9 && !high && (header->is_x86 || low & MODE_PER_PROCESS);
    return is_low ? low : high;
}

bool pmclog_parse_counter(const struct pmclog_header *header, const struct pmclog_record *record,
                          struct pmclog_counter *counter)
{
    enum {
        FLAG_CHAINS = 0x80,
        FLAG_JOINED_CHAINS = 0x100
    };
    struct cursor body = cursor_over(record->body, header->swapped);
    uint32_t id = cursor_u32(&body), event = cursor_u32(&body), flags = cursor_u32(&body);
    unsigned mode = mode_of(header, id);
    *counter = (struct pmclog_counter){.id = id,
                                       .event = event,
                                       .cpu = id >> (header->layout == PMCLOG_VERSION_3 ? 24 : 20),
                                       .is_sampling = !(mode & MODE_COUNTS_ONLY),
                                       .is_system_wide = !(mode & MODE_PER_PROCESS),
                                       .has_chains = flags & FLAG_CHAINS,
                                       .has_joined_chains = flags & FLAG_JOINED_CHAINS};
    read_padding(header, &body);
    // The kernel writes a period before a name, although its own header file has none there.
    bool is_named = record->type == PMCLOG_ALLOCATE_NAMED;
    bool is_at_name = is_named && body.left >= sizeof(uint64_t) &&
                      is_printable((struct bytes){body.at, WORD + 1});
    if (header->layout != PMCLOG_VERSION_3 && !is_at_name)
        counter->period = cursor_u64(&body);
    if (is_named)
        counter->name = bytes_before_nul(cursor_rest(&body));
    return !body.overrun;
}

static void read_exec(const struct pmclog_header *header, struct cursor *body,
                      struct pmclog_change *change)
{
    if (header->layout == PMCLOG_VERSION_3)
        change->entry = cursor_word(body, header->is_64_bit);
    cursor_u32(body); // the counter
    if (header->layout == PMCLOG_VERSION_9)
        change->entry = cursor_word(body, header->is_64_bit);
    if (header->layout == PMCLOG_VERSION_10) {
        change->linker_base = cursor_word(body, header->is_64_bit);
        change->program_bias = cursor_word(body, header->is_64_bit);
    }
}

// The newest drivers put the page size's logarithm in the first byte of the padding.
static uint64_t read_page_size(const struct pmclog_header *header, struct cursor *body)
{
    enum {
        LEAST_SHIFT = 12,
        MOST_SHIFT = 16
    };
    unsigned shift = header->layout == PMCLOG_VERSION_10 && body->left ? body->at[0] : 0;
    read_padding(header, body);
    return shift >= LEAST_SHIFT && shift <= MOST_SHIFT ? UINT64_C(1) << shift : 0;
}

bool pmclog_parse_change(const struct pmclog_header *header, const struct pmclog_record *record,
                         struct pmclog_change *change)
{
    struct cursor body = cursor_over(record->body, header->swapped);
    *change = (struct pmclog_change){record->type, .entry = 0};
    if (record->type == PMCLOG_FORK || record->type == PMCLOG_THREAD_CREATE ||
        record->type == PMCLOG_ATTACH)
        change->other_id = (int32_t)cursor_u32(&body);
    change->pid = (int32_t)cursor_u32(&body);
    switch (record->type) {
    case PMCLOG_EXEC: read_exec(header, &body, change); break;
    case PMCLOG_MAP_IN:
        change->page_size = read_page_size(header, &body);
        change->start = cursor_word(&body, header->is_64_bit);
        break;
    case PMCLOG_MAP_OUT:
        read_padding(header, &body);
        change->start = cursor_word(&body, header->is_64_bit);
        change->end = cursor_word(&body, header->is_64_bit);
        break;
    case PMCLOG_PROCESS_CREATE: cursor_u32(&body); break; // flags
    case PMCLOG_THREAD_CREATE: cursor_u64(&body); break;  // flags and padding
    default: break;
    }
    change->text = bytes_before_nul(cursor_rest(&body));
    return !body.overrun;
}

uint32_t pmclog_parse_dropped(const struct pmclog_header *header,
                              const struct pmclog_record *record)
{
    // After a counter, a CPU and reasons.
    struct cursor body = cursor_over(bytes_from(record->body, 3 * WORD), header->swapped);
    return cursor_u32(&body);
}
