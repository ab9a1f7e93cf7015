// Records of processes as changes to the timeline.
//
// Most of them have no thread id. FreeBSD numbers threads above all processes, so a process's name
// is kept as that of a thread with its pid, from which the real threads take theirs.
#include "base/sort.h"
#include "base/text.h"
#include "ingest/pmclog/layout.h"

struct process_state {
    int32_t key; // its pid
    uint32_t lineage;
    bool has_name;
};

struct replay {
    struct layout layout;
    MAP(struct process_state) processes;
    uint32_t last_lineage;
};

static struct process_state *process_of(struct replay *replay, int32_t pid)
{
    struct process_state *process = map_entry(&replay->processes, pid);
    if (process->lineage == LINEAGE_OF_KERNEL && pid != PMCLOG_KERNEL_PID)
        process->lineage = ++replay->last_lineage;
    return process;
}

// The kernel calls a process by the start of its program's file name.
static const char *name_from_path(struct catalog *catalog, const char *path)
{
    enum {
        LONGEST_NAME = 19
    };
    const char *name = path_base_name(path);
    return string_pool_add(&catalog->strings, name, strnlen(name, LONGEST_NAME));
}

static void rename_process(struct replay *replay, enum change_kind kind, struct mapper who,
                           const char *name)
{
    process_of(replay, who.pid)->has_name = true;
    timeline_add(
        &replay->layout.input->timeline,
        &(struct change){
            .kind = kind, .moment = who.moment, .pid = who.pid, .tid = who.pid, .name = name});
}

static void add_fork(struct replay *replay, struct mapper child, int32_t parent_pid)
{
    struct process_state state = *process_of(replay, parent_pid);
    state.key = child.pid;
    *process_of(replay, child.pid) = state;
    timeline_add(&replay->layout.input->timeline, &(struct change){.kind = CHANGE_FORK,
                                                                   .moment = child.moment,
                                                                   .pid = child.pid,
                                                                   .tid = child.pid,
                                                                   .parent_pid = parent_pid,
                                                                   .parent_tid = parent_pid});
}

static void add_change(struct replay *replay, uint64_t moment, const struct pmclog_change *change)
{
    struct layout *layout = &replay->layout;
    struct process_state *process = process_of(replay, change->pid);
    struct mapper who = {.moment = moment, .pid = change->pid, .lineage = process->lineage};
    const char *text = change->text.size ? catalog_string(layout->catalog, change->text) : "";
    switch (change->type) {
    case PMCLOG_FORK: add_fork(replay, who, change->other_id); break;
    case PMCLOG_EXEC:
        who.lineage = process->lineage = ++replay->last_lineage;
        rename_process(replay, CHANGE_EXEC, who, name_from_path(layout->catalog, text));
        layout_add_exec(layout, who, text, change);
        break;
    case PMCLOG_MAP_IN:
        // A running process is listed in order of address, which puts its program first.
        if (!process->has_name)
            rename_process(replay, CHANGE_RENAME, who, name_from_path(layout->catalog, text));
        layout_add_mapping(layout, who, text, change);
        break;
    case PMCLOG_MAP_OUT: layout_add_hole(layout, who, change->start, change->end); break;
    case PMCLOG_ATTACH:
        if (!process->has_name)
            rename_process(replay, CHANGE_RENAME, who, name_from_path(layout->catalog, text));
        break;
    case PMCLOG_PROCESS_CREATE: rename_process(replay, CHANGE_RENAME, who, text); break;
    default:
        timeline_add(&layout->input->timeline, &(struct change){.kind = CHANGE_RENAME,
                                                                .moment = moment,
                                                                .pid = change->pid,
                                                                .tid = change->other_id,
                                                                .name = text});
        break;
    }
}

void pmclog_add_changes(struct input *input, struct catalog *catalog)
{
    const struct pmclog_reader *reader = input->reader;
    size_t count = reader->changes.count;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){reader->changes.items[i].moment, i};
    sort_by_key(order, count);

    input->timeline.has_process_names = true;
    struct replay replay = {{input, catalog}};
    for (size_t i = 0; i < count; i++)
        add_change(&replay, order[i].key, &reader->changes.items[order[i].index].change);
    layout_finish(&replay.layout);
    map_deinit(&replay.processes);
}
