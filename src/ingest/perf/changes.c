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
    struct change change = {CHANGE_MAP, moment, mmap.pid, .is_executable = mmap.is_executable};
    if (perf_record_mode(record) == MODE_KERNEL) {
        change.kind = CHANGE_MAP_KERNEL;
        change.mapping = origins_kernel_mapping(origins, &mmap);
    } else {
        change.mapping = origins_user_mapping(origins, &mmap);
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
    change.mapping =
        symbol.is_removed
            ? (struct mapping){symbol.start, saturating_add(symbol.start, symbol.size), 0, NO_ID}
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
                 &(struct change){comm.is_exec ? CHANGE_EXEC : CHANGE_RENAME, moment, comm.pid,
                                  comm.tid, .name = catalog_string(origins->catalog, comm.name)});
    return true;
}

static bool add_fork(struct origins *origins, const struct perf_record *record, uint64_t moment)
{
    struct perf_fork fork;
    if (!perf_parse_fork(record, &fork))
        return false;
    // perf makes up a fork for each task that already runs, and then lists its name and mappings.
    if (moment > 0 && !(record->misc & MISC_FORK_SYNTHESIZED))
        timeline_add(&origins->input->timeline,
                     &(struct change){CHANGE_FORK, moment, fork.pid, fork.tid,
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

void perf_add_changes(struct input *input, struct catalog *catalog)
{
    struct perf_reader *reader = input->reader;
    SCOPED(origins_deinit) struct origins origins;
    origins_init(&origins, input, catalog);
    vector_each(side, &reader->side_records) {
        struct perf_mmap mmap;
        if (is_mmap(&side->record) && perf_parse_mmap(&side->record, &mmap))
            origins_observe(&origins, &mmap, moment_of(reader, side));
    }
    vector_each(side, &reader->side_records) {
        if (!add_change(&origins, &side->record, moment_of(reader, side)))
            reader->damage.unreadable_records++;
    }
}
