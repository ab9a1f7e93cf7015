#include "record/attributes.h"

#include "base/text.h"
#include "record/system.h"

#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_FREQUENCY = 4000,
    DEFAULT_STACK_COPY = 8192,
    MAX_STACK_COPY = 65528, // a record's size has 16 bits
    ARM64_LINK_REGISTER = 30,
    MAX_BUFFER_SIZE = 1 << 30
};

// The general registers, by their numbers in <asm/perf_regs.h>. x86-64 refuses ds, es, fs and gs.
#if defined(__x86_64__)
#define GENERAL_REGISTERS 0xff0fff
#elif defined(__i386__) || defined(__arm__)
#define GENERAL_REGISTERS 0xffff
#elif defined(__aarch64__)
#define GENERAL_REGISTERS 0x1ffffffff
#elif defined(__riscv)
#define GENERAL_REGISTERS 0xffffffff
#else
#define GENERAL_REGISTERS 0
#endif

static struct error *set_rate(const struct record_request *request,
                              struct perf_event_attr *attribute)
{
    if (request->period && request->frequency)
        return error_usage("give either a frequency (-F) or a period (-c)");
    // Asked for the period too, a software event would ignore a fixed one and sample every time.
    if (request->period) {
        attribute->sample_period = request->period;
        return NULL;
    }
    long limit = kernel_setting("perf_event_max_sample_rate", INT32_MAX);
    if (request->frequency > limit)
        return error_create("kernel.perf_event_max_sample_rate is %ld; pass -F %ld, or run "
                            "`sudo sysctl kernel.perf_event_max_sample_rate=%u`",
                            limit, limit, request->frequency);
    attribute->freq = true;
    attribute->sample_freq =
        request->frequency ? request->frequency : MINIMUM(DEFAULT_FREQUENCY, limit);
    attribute->sample_type |= PERF_SAMPLE_PERIOD;
    return NULL;
}

bool can_copy_stacks(void)
{
    return GENERAL_REGISTERS;
}

static void ask_for_registers(struct perf_event_attr *attribute, uint64_t mask)
{
    attribute->sample_type |= PERF_SAMPLE_REGS_USER;
    attribute->sample_regs_user = mask;
}

static void ask_for_copies(struct perf_event_attr *attribute, uint32_t size)
{
    ask_for_registers(attribute, GENERAL_REGISTERS);
    attribute->sample_type |= PERF_SAMPLE_STACK_USER;
    attribute->sample_stack_user = size;
}

void attributes_follow_frame_pointers(struct perf_event_attr *attribute, bool keeps_registers)
{
    attribute->sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    attribute->sample_regs_user = attribute->sample_stack_user = 0;
    if (keeps_registers)
        ask_for_registers(attribute, GENERAL_REGISTERS);
    else if (machine_is("aarch64")) // a function that has made no frame has its caller only there
        ask_for_registers(attribute, 1 << ARM64_LINK_REGISTER);
}

static struct error *copy_stacks(const char *size_text, struct perf_event_attr *attribute)
{
    const char *rest = size_text;
    uint64_t size = DEFAULT_STACK_COPY;
    if (size_text && (!text_take_decimal(&rest, MAX_STACK_COPY, &size) || *rest || !size))
        return error_usage("--call-graph dwarf,BYTES takes 1 to %d bytes, not \"%s\"",
                           MAX_STACK_COPY, size_text);
    if (!can_copy_stacks())
        return error_create(
            "DWARF stacks cannot be recorded on this architecture; use --call-graph fp");
    ask_for_copies(attribute, (size + 7) & ~7UL);
    attribute->exclude_callchain_user = true;
    return NULL;
}

static struct error *set_stacks(const char *method, struct perf_event_attr *attribute)
{
    if (method && text_equals(method, "none"))
        return NULL;
    attribute->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (!method && can_copy_stacks()) {
        ask_for_copies(attribute, FULL_STACK_COPY);
        return NULL;
    }
    if (!method || text_equals(method, "fp")) {
        attributes_follow_frame_pointers(attribute, false);
        return NULL;
    }
    if (text_equals(method, "dwarf"))
        return copy_stacks(NULL, attribute);
    if (text_starts_with(method, "dwarf,"))
        return copy_stacks(method + strlen("dwarf,"), attribute);
    if (!text_equals(method, "lbr"))
        return error_usage("--call-graph takes none, fp, dwarf, dwarf,BYTES or lbr, not \"%s\"",
                           method);
    if (attribute->branch_sample_type)
        return error_usage(
            "-b and --call-graph lbr need the same hardware; leave out --call-graph");
    // The chain keeps its user part, since perf reads these calls only in place of one.
    attribute->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                    PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
    return NULL;
}

struct error *attributes_for_request(const struct record_request *request,
                                     struct perf_event_attr *attribute)
{
    *attribute = (struct perf_event_attr){
        .size = PERF_ATTR_SIZE_VER5, // has all that is used, and the oldest readers know it
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
        .disabled = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC, // as in jitdump files
        .branch_sample_type = request->wants_branches ? PERF_SAMPLE_BRANCH_ANY : 0,
    };
    TRY(set_rate(request, attribute));
    TRY(set_stacks(request->call_graph, attribute));
    if (request->wants_registers && !GENERAL_REGISTERS)
        return error_create("registers cannot be recorded on this architecture");
    if (request->wants_registers)
        ask_for_registers(attribute, GENERAL_REGISTERS);
    if (attribute->branch_sample_type)
        attribute->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    return NULL;
}

static bool has_several_events(const struct record_request *request)
{
    return request->events.count > 1 ||
           (request->events.count && strchr(request->events.items[0], ','));
}

// Enough for some tenths of a second at 10 kHz, in case the recorder is kept from running.
// The copies that the recorder unwinds would need too much for that, and are taken out sooner.
static size_t default_buffer_size(const struct record_request *request,
                                  const struct perf_event_attr *attribute)
{
    if (attribute->sample_stack_user && !request->call_graph)
        return request->frequency > DEFAULT_FREQUENCY || request->period ||
                       has_several_events(request)
                   ? 32 << 20
                   : 8 << 20;
    if (attribute->sample_type & PERF_SAMPLE_STACK_USER)
        return 16 << 20;
    uint64_t bulky = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER;
    return attribute->sample_type & bulky ? 2 << 20 : 512 << 10;
}

struct error *buffer_pages(const struct record_request *request,
                           const struct perf_event_attr *attribute, size_t *pages)
{
    size_t page = sysconf(_SC_PAGESIZE);
    uint64_t size = default_buffer_size(request, attribute);
    if (request->buffer_size &&
        (!text_to_size(request->buffer_size, page, &size) || size == 0 || size > MAX_BUFFER_SIZE))
        return error_usage("-m takes a number of pages, or a size from 4K to 1G, not \"%s\"",
                           request->buffer_size);
    for (*pages = 1; *pages * page < size;)
        *pages *= 2;
    if (request->call_graph && *pages * page <= 2 * (uint64_t)attribute->sample_stack_user)
        return error_usage("-m %s has no room for the copies of stacks; give it more",
                           request->buffer_size);
    return NULL;
}
