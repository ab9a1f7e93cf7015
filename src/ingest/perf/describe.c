// What a perf.data file says of itself: its events, its host, and what went wrong with it.
#include "format/perf/machine.h"
#include "format/perf/off_cpu.h"
#include "format/perf/simpleperf.h"
#include "ingest/perf/closing_samples.h"
#include "ingest/perf/unsampled.h"

// Arm's driver accepts any precision and has none, so only the samples tell. The first few do.
static bool has_exact_samples(const struct input *input)
{
    enum {
        MOST_SAMPLES = 256,
        MOST_CHUNKS = 64
    };
    const struct perf_header *header = &((struct perf_reader *)input->reader)->header;
    size_t inexact = 0;
    for (size_t i = 0; i < MINIMUM(input->chunks.count, MOST_CHUNKS) && inexact < MOST_SAMPLES;
         i++) {
        struct cursor stream = cursor_over(input->chunks.items[i].bytes, header->swapped);
        for (struct perf_record record; perf_record_next(&stream, &record);) {
            uint32_t event =
                record.type == RECORD_SAMPLE ? perf_event_of_sample(header, &record) : NO_ID;
            if (event == NO_ID || !header->events.items[event].attribute.precision)
                continue;
            if (record.misc & MISC_EXACT_IP)
                return true;
            inexact++;
        }
    }
    return inexact == 0;
}

static uint32_t add_event(const struct input *input, struct catalog *catalog, size_t index,
                          bool is_exact)
{
    const struct perf_header *header = &((struct perf_reader *)input->reader)->header;
    const struct perf_attribute *attribute = &header->events.items[index].attribute;
    SCOPED_BUFFER struct buffer made_up = {0};
    struct bytes name = header->events.items[index].name;
    if (!name.size && !perf_attribute_name(attribute, &made_up))
        name = simpleperf_event_name(header, index);
    struct event event = {
        .name = name.size ? catalog_string(catalog, name) : buffer_string(&made_up),
        .rate = attribute->period,
        .is_frequency = attribute->is_frequency,
        .is_precise = attribute->precision && is_exact,
        .has_cpus = attribute->fields & FIELD_CPU,
        .has_call_chains = (attribute->fields & FIELD_CALL_CHAIN) ||
                           (attribute->is_off_cpu && (attribute->fields & FIELD_RAW)),
        .has_stack_copies = (attribute->fields & FIELD_USER_STACK) || attribute->is_unwound,
        .is_unwound = attribute->is_unwound,
        .has_frame_pointers_too = attribute->is_unwound && !attribute->excludes_user_chain,
        .has_call_branches = perf_branches_are_calls(attribute),
        .has_registers = (attribute->fields & FIELD_USER_REGISTERS) &&
                         __builtin_popcountll(attribute->user_register_mask) > 1,
        .has_branches = attribute->fields & FIELD_BRANCHES,
        .has_memory_accesses = (attribute->fields & FIELD_DATA_SOURCE) &&
                               (attribute->fields & (FIELD_WEIGHT | FIELD_WEIGHT_STRUCT)),
        .last_input = input->number,
    };
    return event_list_add(&catalog->events, event, &catalog->strings);
}

static const char *feature_text(const struct perf_header *header, struct catalog *catalog,
                                enum perf_feature feature)
{
    struct bytes text = perf_header_string(header, feature);
    return text.size ? catalog_string(catalog, text) : NULL;
}

static void describe_origin(struct input *input, struct catalog *catalog)
{
    const struct perf_reader *reader = input->reader;
    const struct perf_header *header = &reader->header;
    struct arena *arena = &catalog->strings.arena;
    const char *machine = feature_text(header, catalog, FEATURE_ARCHITECTURE);
    if (machine)
        input->host.architecture = architecture_from_name(machine);
    input->host.name = feature_text(header, catalog, FEATURE_HOST_NAME);
    input->host.kernel_release = feature_text(header, catalog, FEATURE_KERNEL_RELEASE);
    input->processor = feature_text(header, catalog, FEATURE_PROCESSOR);

    const char *perf = feature_text(header, catalog, FEATURE_PERF_VERSION);
    const char *simpleperf = simpleperf_setting(header, "simpleperf_version");
    if (perf || simpleperf)
        input->recorder =
            arena_format(arena, "%s %s", perf ? "perf" : "simpleperf", perf ? perf : simpleperf);
    input->format = "perf.data";
    input->variant = arena_format(arena, "%s%s%s",
                                  input->folder     ? "folder"
                                  : header->is_pipe ? "pipe"
                                                    : "file",
                                  reader->is_compressed ? ", zstd" : "",
                                  header->swapped != HOST_IS_BIG_ENDIAN ? ", big-endian" : "");

    SCOPED_BUFFER struct buffer command = {0};
    perf_header_command_line(header, &command);
    if (command.count)
        input->command = arena_copy(arena, command.items, command.count);
}

static void describe_clock(struct input *input)
{
    const struct perf_reader *reader = input->reader;
    const struct perf_header *header = &reader->header;
    struct cursor dated = cursor_over(header->features[FEATURE_CLOCK], header->swapped);
    cursor_take(&dated, 2 * sizeof(uint32_t)); // a version, and which clock
    uint64_t date = cursor_u64(&dated), time = cursor_u64(&dated);
    input->clock = (struct sample_clock){
        .orders_records = reader->has_times,
        .is_monotonic = reader->has_times && header->events.items[0].attribute.has_monotonic_clock,
        .date_of_zero = dated.overrun || date < time ? 0 : date - time};
}

static void describe_carried(struct input *input, struct catalog *catalog)
{
    struct perf_reader *reader = input->reader;
    const struct carried *carried = &input->carried;
    if (carried->recorder.size)
        input->recorder = catalog_string(catalog, carried->recorder);
    input->machine =
        carried->recorder.size ? carried->machine : perf_header_machine(&reader->header);
    if (!reader->kallsyms.size)
        reader->kallsyms = carried_kernel_file(carried, CARRIED_KALLSYMS);
    // Our recorder keeps its file whole as it goes.
    if (carried->recorder.size && !carried->is_finished && reader->header.ending == ENDING_WHOLE)
        reader->header.ending = ENDING_UNFINISHED;
    reader->damage.unreadable_records += carried->damaged_entries;
    if (carried->has_later_version)
        notes_add(&catalog->notes, NOTE_LATER_VERSION, 0,
                  "%s carries code and names in a later format, which were left out; read it with "
                  "the hotloop that recorded it",
                  input_name(input));
}

struct error *perf_describe(struct input *input, struct catalog *catalog)
{
    struct perf_reader *reader = input->reader;
    if (!reader->header.events.count)
        return error_create("ends before it describes any event; copy or record it again");
    bool asks_precision = false, has_off_cpu = false;
    vector_each(event, &reader->header.events) {
        event->attribute.is_off_cpu = perf_event_is_off_cpu(event);
        has_off_cpu |= event->attribute.is_off_cpu;
        asks_precision |= event->attribute.precision > 0;
    }
    if (has_off_cpu)
        perf_date_closing_samples(input);
    bool is_exact = asks_precision && has_exact_samples(input);
    for (size_t index = 0; index < reader->header.events.count; index++) {
        if (*vector_push(&reader->event_ids, add_event(input, catalog, index, is_exact)) == NO_ID)
            return too_many_events();
    }
    describe_origin(input, catalog);
    describe_clock(input);
    describe_carried(input, catalog);
    return NULL;
}

static void note_ending(const char *name, const struct perf_reader *reader, struct notes *notes)
{
    const struct damage *damage = &reader->damage;
    enum perf_ending ending = reader->header.ending;
    if (ending == ENDING_UNFINISHED)
        notes_add(notes, NOTE_TRUNCATED_FILE, 0,
                  "%s was never finished; all its whole records were read. The recorder needs "
                  "room on the disk, and Ctrl-C or SIGTERM in place of SIGKILL",
                  name);
    else if (ending == ENDING_CUT_IN_FEATURES)
        notes_add(notes, NOTE_TRUNCATED_FILE, 0,
                  "%s is cut short after its samples, so event names and build-ids may be "
                  "missing; copy it again",
                  name);
    else if (ending == ENDING_CUT_IN_RECORDS || damage_is_cut(damage))
        note_cut_short(name, notes);
    if (damage->is_corrupt && ending != ENDING_UNFINISHED)
        note_corrupt(name, notes);
    note_unreadable(damage, name, notes);
}

static uint64_t lost_samples(const struct perf_reader *reader)
{
    // Where the kernel keeps count of losses, perf repeats them at the end as if the hardware's.
    if (reader->header.events.items[0].attribute.read_format & READ_LOST)
        return MAXIMUM(reader->lost_in_buffer, reader->lost_in_hardware);
    return saturating_add(reader->lost_in_buffer, reader->lost_in_hardware);
}

void perf_add_notes(const struct input *input, struct notes *notes)
{
    const struct perf_reader *reader = input->reader;
    const char *name = input_name(input);
    note_ending(name, reader, notes);
    uint64_t lost = lost_samples(reader);
    if (lost)
        notes_add(notes, NOTE_LOST_SAMPLES, lost,
                  "samples were lost while %s was recorded; record with a larger buffer (-m) or a "
                  "lower frequency (-F)",
                  name);
    if (reader->throttles)
        notes_add(notes, NOTE_THROTTLED, 0,
                  "the kernel paused sampling while %s was recorded, so busy moments count for too "
                  "little; record with a lower frequency (-F)",
                  name);
    if (input->carried.size_limit)
        notes_add(notes, NOTE_SIZE_LIMIT, 0,
                  "%s covers only the start of the run, since it reached its limit on size; record "
                  "with a larger --max-size or a lower frequency (-F)",
                  name);
    note_unsampled_time(&input->carried.usage, name, notes);
}
