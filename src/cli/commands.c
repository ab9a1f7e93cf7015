#include "cli/command.h"

const struct command *const commands[] = {
    &overview_command, &why_command,         &record_command,
    &info_command,     &report_command,      &loops_command,
    &annotate_command, &calls_command,       &diff_command,
    &script_command,   &export_command,      &archive_command,
    &branches_command, &pgo_show_command,    &pgo_merge_command,
    &cache_command,    &cache_prune_command, NULL,
};
