// Side records as changes to the timeline.
#include "ingest/perf/origins.h"

static uint64_t moment_of(const struct perf_reader *reader, const struct side_record *side)
{
    return reader->has_times ? perf_record_time(&reader->header, &side->record) : side->position;
}

static bool is_mmap(const struct perf_record *record)
{
    return record->type == RECORD_MMAP || record->type == RECORD_MMAP2;
}

static bool add_mmap(struct origins *origins, const struct perf_record *record, uint64_t moment)
{
    struct perf_mmap mmap;
    if (!perf_parse_mmap(record, &mmap))
        return false;
    struct change change = {
        .kind = CHANGE_MAP, .moment = moment, .pid = mmap.pid, .is_executable = mmap.is_executable};
    if (perf_record_mode(record) == MODE_KERNEL) {
        change.kind = CHANGE_MAP_KERNEL;
        change.mapping = origins_kernel_mapping(origins, &mmap);
    } else {
        change.mapping = origins_user_mapping(origins, &mmap);
        change.mapping.is_data = !mmap.is_executable;
    }
    timeline_add(&origins->input->timeline, &change);
    return true;
}

static bool add_ksymbol(struct origins *origins, const struct perf_record *record, uint64_t moment)
{
    struct perf_ksymbol symbol;
    if (!perf_parse_ksymbol(record, &symbol))
        return false;
    struct change change = {CHANGE_MAP_KERNEL, moment};
    change.mapping = symbol.is_removed
                         ? (struct mapping){.start = symbol.start,
                                            .end = saturating_add(symbol.start, symbol.size),
                                            .bias = 0,
                                            .image = NO_ID}
                         : origins_kernel_function(origins, symbol.start, symbol.size, symbol.name);
    timeline_add(&origins->input->timeline, &change);
    return true;
}

static bool add_comm(struct origins *origins, const struct perf_record *record, uint64_t moment)
{
    struct perf_comm comm;
    if (!perf_parse_comm(record, &comm))
        return false;
    timeline_add(&origins->input->timeline,
                 &(struct change){.kind = comm.is_exec ? CHANGE_EXEC : CHANGE_RENAME,
                                  .moment = moment,
                                  .pid = comm.pid,
                                  .tid = comm.tid,
                                  .name = catalog_string(origins->catalog, comm.name)});
    return true;
}

static bool add_fork(struct origins *origins, const struct perf_record *record, uint64_t moment)
{
    struct perf_fork fork;
    if (!perf_parse_fork(record, &fork))
        return false;
    // perf makes up a fork for each task that already runs, and then lists its name and mappings.
    if (moment > 0 && !(record->misc & MISC_FORK_SYNTHESIZED))
        timeline_add(&origins->input->timeline, &(struct change){.kind = CHANGE_FORK,
                                                                 .moment = moment,
                                                                 .pid = fork.pid,
                                                                 .tid = fork.tid,
                                                                 .parent_pid = fork.parent_pid,
                                                                 .parent_tid = fork.parent_tid});
    return true;
}

// False if the record is too short.
static bool add_change(struct origins *origins, const struct perf_record *record, uint64_t moment)
{
    if (is_mmap(record))
        return perf_record_mode(record) >= MODE_HYPERVISOR || add_mmap(origins, record, moment);
    if (record->type == RECORD_KSYMBOL)
        return add_ksymbol(origins, record, moment);
    if (record->type == RECORD_COMM)
        return add_comm(origins, record, moment);
    return add_fork(origins, record, moment);
}

// While any event on the machine asks for build-ids, many kernels flag the mappings of all others
// as having one too. Recorders also add real ones that the kernel was not asked for.
static void clear_false_build_id(const struct perf_header *header, struct perf_record *record)
{
    if (record->type == RECORD_MMAP2 && (record->misc & MISC_MMAP_BUILD_ID) &&
        !perf_record_attribute(header, record)->has_build_ids && perf_mmap_may_name_device(record))
        record->misc &= ~MISC_MMAP_BUILD_ID;
}

// perf writes no mapping for a kernel that hides its addresses, nor for one that it did not mean to
// sample. The kernel's samples are its own all the same.
static void map_hidden_kernel(struct origins *origins)
{
    struct architecture architecture = origins->input->host.architecture;
    bool is_32_bit = architecture.machine && !architecture.is_64_bit;
    struct perf_mmap mmap = {.start = (uint64_t)1 << (is_32_bit ? 31 : 63), // the upper half
                             .path = bytes_of_text("[kernel.kallsyms]_text")};
    timeline_add(&origins->input->timeline,
                 &(struct change){.kind = CHANGE_MAP_KERNEL,
                                  .mapping = origins_kernel_mapping(origins, &mmap)});
}

void perf_add_changes(struct input *input, struct catalog *catalog)
{
    struct perf_reader *reader = input->reader;
    SCOPED(origins_deinit) struct origins origins;
    origins_init(&origins, input, catalog);
    bool has_kernel = false;
    vector_each(side, &reader->side_records) {
        struct perf_mmap mmap;
        clear_false_build_id(&reader->header, &side->record);
        if (!is_mmap(&side->record) || !perf_parse_mmap(&side->record, &mmap))
            continue;
        origins_observe(&origins, &mmap, moment_of(reader, side));
        has_kernel |= perf_record_mode(&side->record) == MODE_KERNEL;
    }
    vector_reserve(&input->timeline.changes, reader->side_records.count + 1);
    if (!has_kernel)
        map_hidden_kernel(&origins);
    vector_each(side, &reader->side_records) {
        if (!add_change(&origins, &side->record, moment_of(reader, side)))
            reader->damage.unreadable_records++;
    }
}
