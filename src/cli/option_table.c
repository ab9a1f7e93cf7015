#include "cli/option_values.h"

#define FIELD(member) offsetof(struct options, member)

// clang-format off
const struct option_spec option_specs[] = {
    {GROUP_REPORT, 's', "sort", "sym|dso|comm|pid|tid|cpu|srcline|srcfile|inline|time,...", read_list,
     FIELD(sort_keys), "what rows tell apart (default dso,sym)"},
    {GROUP_REPORT, 0, "time-quantum", "TIME", read_duration, FIELD(time_quantum),
     "how long each row of -s time is, as in 100ms (default: round, for up to 30 rows)"},
    {GROUP_REPORT, 'n', "show-nr-samples", NULL, read_flag, FIELD(unneeded_flag),
     "accepted as in perf; samples are always shown"},
    {GROUP_REPORT, 0, "children", NULL, read_flag, FIELD(wants_children),
     "add and rank by the total cost: a row's own, and that of all it calls"},
    {GROUP_REPORT, 0, "no-children", NULL, read_flag, FIELD(wants_no_children),
     "show only each row's own cost, as is the default"},

    {GROUP_LISTING, 's', "symbol", "SYMBOL", read_repeated, FIELD(arguments),
     "the same as naming it without -s"},
    {GROUP_LISTING, 0, "view", "auto|asm|source|mixed", read_choice, FIELD(view),
     "auto is mixed where the source is found"},
    {GROUP_LISTING, 0, "all", NULL, read_flag, FIELD(listing.shows_cold), "leave cold code unfolded"},
    {GROUP_LISTING, 0, "loop", "NUMBER", read_string, FIELD(loop_number),
     "list only the function's loop of this number, such as 1.2"},
    {GROUP_LISTING, 0, "incoming", NULL, read_flag, FIELD(listing.shows_arrivals),
     "show at each label how many branches arrive from above and from below"},
    {GROUP_LISTING, 0, "open-inlined", NULL, read_flag, FIELD(listing.opens_all_inlining),
     "show the lines of every inlined call, also from system headers"},
    {GROUP_LISTING, 0, "no-children", NULL, read_flag, FIELD(wants_no_children),
     "leave out the cost of callees, which is shown where stacks were recorded"},

    {GROUP_LOOPS, 0, "children", NULL, read_flag, FIELD(wants_children),
     "add and rank by the total cost: a loop's own, and that of all it calls"},
    {GROUP_LOOPS, 0, "no-children", NULL, read_flag, FIELD(wants_no_children),
     "leave out the cost of callees, as is the default"},

    {GROUP_WHY, 'o', "output", "FILE", read_string, FIELD(record.output),
     "where to keep the recording of a COMMAND (default perf.data)"},
    {GROUP_WHY, 'F', "freq", "HZ", read_positive, FIELD(record.frequency),
     "samples a second of a COMMAND (default 4000)"},
    {GROUP_WHY, 0, "duration", "SECONDS", read_string, FIELD(record.duration),
     "end the COMMAND after this long"},

    {GROUP_CALLS, 0, "top-down", NULL, read_flag, FIELD(wants_top_down),
     "the tree of callees, which is the default without a SYMBOL"},
    {GROUP_CALLS, 0, "bottom-up", NULL, read_flag, FIELD(wants_bottom_up),
     "the tree of callers, above each SYMBOL or else the sampled functions"},

    {GROUP_EXPORT, 0, "to", "folded|svg|html|firefox|pprof|trace|llvm-sample", read_string,
     FIELD(export_format), "the format to write (default: by the suffix of -o, such as .html)"},
    {GROUP_EXPORT, 'o', "output", "FILE", read_string, FIELD(output_path),
     "where to write (default: standard output)"},
    {GROUP_EXPORT, 0, "weight", "auto|samples|period", read_choice, FIELD(weight),
     "what folded and firefox count; auto is samples if they all weigh the same"},
    {GROUP_EXPORT, 0, "no-source", NULL, read_flag, FIELD(omits_source),
     "leave the text of source lines out of a web page"},
    {GROUP_EXPORT, 0, "keep-private", NULL, read_flag, FIELD(keeps_private_data),
     "show the recorded command's arguments in html, svg and firefox"},

    {GROUP_ARCHIVE, 'o', "output", "FILE", read_string, FIELD(output_path),
     "where to write (default perf.data.tar.zst)"},
    {GROUP_ARCHIVE, 0, "no-source", NULL, read_flag, FIELD(omits_source),
     "leave source files out; their names and line numbers remain"},
    {GROUP_ARCHIVE, 0, "keep-private", NULL, read_flag, FIELD(keeps_private_data),
     "pack the recording unchanged, with its stack memory, registers and command arguments"},

    {GROUP_RECORD, 'o', "output", "FILE", read_string, FIELD(record.output),
     "where to write (default perf.data); an earlier one is kept as FILE.old"},
    {GROUP_RECORD, 'e', "event", "EVENT[:ukpPS],...", read_events, FIELD(record.events),
     "generic or processor's names, raw codes such as r01c2, or groups in braces (default: cycles, "
     "else cpu-clock); u is user space, k the kernel, p to ppp more precise and P the most; with S "
     "a group's first event samples for all"},
    {GROUP_RECORD, 'F', "freq", "HZ", read_positive, FIELD(record.frequency),
     "samples a second (default 4000)"},
    {GROUP_RECORD, 'c', "count", "N", read_positive, FIELD(record.period),
     "take a sample every N events instead"},
    {GROUP_RECORD, 'g', "stacks", NULL, read_flag, FIELD(record.wants_stacks),
     "record whole call stacks, as by default; they need no frame pointers"},
    {GROUP_RECORD, 0, "call-graph", "none|fp|dwarf[,BYTES]|lbr", read_string, FIELD(record.call_graph),
     "record no stacks, or use one of perf's methods; dwarf keeps 8192 bytes of each stack"},
    {GROUP_RECORD, 'b', "branch-any", NULL, read_flag, FIELD(record.wants_branches),
     "record the last branches before each sample, where the hardware keeps them"},
    {GROUP_RECORD, 'p', "pid", "PID,...", read_ranges, FIELD(record.pids),
     "profile running processes, and the children that they start"},
    {GROUP_RECORD, 't', "tid", "TID,...", read_ranges, FIELD(record.tids),
     "profile running threads"},
    {GROUP_RECORD, 'a', "all-cpus", NULL, read_flag, FIELD(record.is_machine_wide),
     "profile the whole machine"},
    {GROUP_RECORD, 'C', "cpu", "CPU,...", read_ranges, FIELD(record.cpus),
     "only these CPUs; without -p or -t, all that runs on them"},
    {GROUP_RECORD, 'D', "delay", "MS", read_string, FIELD(record.delay),
     "start sampling after this many milliseconds; with -1, when --control says so"},
    {GROUP_RECORD, 0, "duration", "SECONDS", read_string, FIELD(record.duration),
     "stop after sampling for this long, and end the command"},
    {GROUP_RECORD, 0, "control", "fifo:CTL[,ACK]", read_string, FIELD(record.control),
     "take perf's commands enable, disable and stop from a FIFO"},
    {GROUP_RECORD, 0, "max-size", "BYTES", read_string, FIELD(record.max_size),
     "stop sampling at this size of file, as in 500M (default 8G; 0 for no limit)"},
    {GROUP_RECORD, 'm', "mmap-pages", "PAGES", read_string, FIELD(record.buffer_size),
     "the size of each CPU's buffer, in pages or as in 8M"},
    {GROUP_RECORD, 0, "off-cpu", NULL, read_flag, FIELD(record.wants_off_cpu),
     "also time the waits, for the events off-cpu and wall"},
    {GROUP_RECORD, 0, "exact", NULL, read_flag, FIELD(record.wants_exact),
     "run the command again under Valgrind, to count every instruction and branch"},
    {GROUP_RECORD, 0, "registers", NULL, read_flag, FIELD(record.wants_registers),
     "keep each sample's integer registers, for `hotloop why`; they can hold secrets"},
    {GROUP_RECORD, 0, "user-regs", "[=LIST]", read_flag, FIELD(record.wants_registers),
     "perf's name for --registers; all of them are kept, whatever the list"},
    {GROUP_RECORD, 0, "no-save-code", NULL, read_flag, FIELD(record.saves_no_code),
     "read no generated code from the processes' memory"},
    {GROUP_RECORD, 0, "save-all-code", NULL, read_flag, FIELD(record.saves_all_code),
     "read it from other users' processes too"},
    {GROUP_RECORD, 0, "no-runtime-setup", NULL, read_flag, FIELD(record.skips_runtime_setup),
     "do not ask node, Java and Python to name their functions"},
    {GROUP_RECORD, 'N', "no-buildid-cache", NULL, read_flag, FIELD(record.skips_cache),
     "keep no copy of the sampled binaries and their source in ~/.debug"},
    {GROUP_RECORD, 'q', "quiet", NULL, read_flag, FIELD(is_quiet), "print only errors"},

    {GROUP_CACHE, 0, "older-than", "DAYS", read_positive, FIELD(cache.older_than),
     "only builds that were last recorded at least this long ago"},
    {GROUP_CACHE_PRUNE, 0, "all", NULL, read_flag, FIELD(cache.removes_all),
     "remove every build, perf's too"},

    {GROUP_DIFF, 0, "run", NULL, read_flag, FIELD(runs_commands),
     "take OLD and NEW as commands, and record them in turns until the answer is clear"},
    {GROUP_DIFF, 0, "time-limit", "SECONDS", read_positive, FIELD(time_limit),
     "when --run gives up (default 60, or five rounds if those take longer)"},
    {GROUP_DIFF, 'F', "freq", "HZ", read_positive, FIELD(record.frequency),
     "samples a second for --run (default 4000)"},
    {GROUP_DIFF, 0, "old", "FILE...", read_recordings, FIELD(old_inputs),
     "recordings from before the change, one for each run"},
    {GROUP_DIFF, 0, "new", "FILE...", read_recordings, FIELD(new_inputs), "the same for after it"},
    {GROUP_DIFF, 0, "by", "function|loop|line|inline|object", read_choice, FIELD(comparison_unit),
     "what to compare; inline is the innermost function"},
    {GROUP_DIFF, 0, "children", NULL, read_flag, FIELD(wants_children),
     "compare totals: a row's own cost, and that of all it calls"},
    {GROUP_DIFF, 0, "fail-above", "PERCENT", read_growth, FIELD(fail_above),
     "exit with 1 if the cost grew by more than this, and with 3 if it may have"},
    {GROUP_DIFF, 0, "all", NULL, read_flag, FIELD(listing.shows_cold), "leave cold code unfolded"},

    {GROUP_PGO_SHOW, 'b', "binary", "FILE", read_paths, FIELD(pgo.binaries),
     "the instrumented program or library, for the line of each site; can be repeated"},
    {GROUP_PGO_MERGE, 'o', "output", "FILE", read_string, FIELD(output_path),
     "where to write; - is standard output"},
    {GROUP_PGO_MERGE, 0, "indexed-version", "N", read_positive, FIELD(pgo.indexed_version),
     "the version to write, 4 to 13 (default: what the profiles' compiler reads)"},
    {GROUP_PGO_MERGE, 0, "sparse", NULL, read_flag, FIELD(pgo.is_sparse),
     "leave out functions that never ran; for coverage, not for optimisation"},
    {GROUPS_OF_PGO, 'w', "weighted-input", "WEIGHT,FILE", read_repeated, FIELD(pgo.weighted_inputs),
     "a profile or folder that counts WEIGHT times; can be repeated"},
    {GROUPS_OF_PGO, 'f', "input-files", "LIST", read_repeated, FIELD(pgo.lists),
     "a file with FILE or WEIGHT,FILE on each line; - is standard input"},

    {GROUP_INPUT_FILES, 'i', "input", "FILE", read_repeated, FIELD(inputs),
     "the recording (default perf.data); - is standard input; repeat to merge"},
    {GROUP_INPUT, 'f', "force", NULL, read_flag, FIELD(unneeded_flag),
     "accepted as in perf; a recording is read whoever owns it"},
    {GROUP_INPUT, 0, "event-name", "OLD=NEW", read_repeated, FIELD(event_names),
     "rename an event, such as FreeBSD's pmc-0x6a=cycles; can be repeated"},
    {GROUP_INPUT | GROUPS_OF_PGO, 'j', "jobs", "N", read_positive, FIELD(jobs),
     "how many threads to use (default: one for each processor)"},

    {GROUP_FILTERS, 'e', "event", "EVENT,...", read_events, FIELD(selection.events),
     "the events to show, ranked by the first (default: cycles, else a clock)"},
    {GROUP_FILTERS, 0, "pid", "PID,...", read_ranges, FIELD(filter.pids), "only these processes"},
    {GROUP_FILTERS, 0, "tid", "TID,...", read_ranges, FIELD(filter.tids), "only these threads"},
    {GROUP_FILTERS, 'c', "comms", "COMM,...", read_names, FIELD(filter.thread_names),
     "only threads with these names, or shell patterns such as 'worker-*'"},
    {GROUP_FILTERS, 'd', "dsos", "DSO,...", read_names, FIELD(selection.objects),
     "only these objects, by path or file name"},
    {GROUP_FILTERS, 'C', "cpu", "CPU,...", read_ranges, FIELD(filter.cpus),
     "only these CPUs, such as 0,4-7"},
    {GROUP_FILTERS, 0, "time", "FROM,TO", read_string, FIELD(time_range),
     "only this span: timestamps in seconds, +SECONDS from the start, PERCENT% or HH:MM:SS"},
    {GROUP_FILTERS, 0, "focus", "PATTERN", read_repeated, FIELD(selection.focused),
     "only stacks with this function, by name or regular expression; can be repeated"},
    {GROUP_FILTERS, 0, "ignore", "PATTERN", read_repeated, FIELD(selection.ignored),
     "only stacks without this function; can be repeated"},
    {GROUP_FILTERS, 0, "hide", "PATTERN", read_repeated, FIELD(selection.shape.hidden),
     "leave these functions or objects out of stacks, and charge their callers; can be repeated"},
    {GROUP_FILTERS, 0, "show", "PATTERN", read_repeated, FIELD(selection.shape.shown),
     "hide all others; both take 'std::*', 'libc*', @own, @library, @generated or @kernel"},
    {GROUP_FILTERS, 0, "root", "none|comm|pid|tid", read_choice, FIELD(selection.shape.root),
     "begin each stack with a frame for its thread's name, its process or its thread"},
    {GROUP_FILTERS, 0, "fold-recursion", NULL, read_flag, FIELD(selection.shape.folds_recursion),
     "show calls that repeat in a stack only once"},
    {GROUP_FILTERS | GROUP_PGO_SHOW, 0, "percent-limit", "PERCENT", read_percent, FIELD(percent_limit),
     "leave out what costs less; 0 shows everything"},

    {GROUP_FILES, 0, "symfs", "DIR", read_path, FIELD(paths.symfs),
     "look for the recorded paths under this folder"},
    {GROUP_FILES | GROUP_PGO_SHOW, 0, "debug-dir", "DIR", read_paths, FIELD(paths.debug_dirs),
     "look here too for separate debug files; can be repeated"},
    {GROUP_FILES, 0, "kallsyms", "FILE", read_path, FIELD(paths.kallsyms),
     "the recorded kernel's /proc/kallsyms"},
    {GROUP_FILES, 'k', "vmlinux", "FILE", read_path, FIELD(paths.vmlinux),
     "the recorded kernel's ELF file; on FreeBSD, also the folder with it and its modules"},
    {GROUP_FILES, 0, "jit", "[PID=]FILE", read_jit_file, FIELD(paths.jit_files),
     "a process's perf map, .map.asm or jitdump; can be repeated"},
    {GROUP_FILES, 0, "source-map", "OLD=NEW", read_source_map, FIELD(paths.source_maps),
     "source that was compiled in folder OLD is now in NEW; can be repeated"},

    {GROUP_OUTPUT | GROUP_PGO_SHOW | GROUP_CACHE, 0, "format", "text|json|csv", read_choice, FIELD(format),
     "JSON and CSV hold every row, with whole names"},
    {GROUP_OUTPUT | GROUP_PGO_SHOW | GROUP_CACHE, 0, "color", "auto|always|never", read_choice, FIELD(color),
     "auto colours a terminal, unless NO_COLOR is set"},
    {GROUP_OUTPUT | GROUP_PGO_SHOW | GROUP_CACHE, 0, "ascii", NULL, read_flag, FIELD(wants_ascii),
     "draw with ASCII only"},
    {GROUP_BROWSER, 0, "tui", NULL, read_flag, FIELD(wants_tui), "open the browser at this view"},
    {GROUP_BROWSER, 0, "unit", "percent|samples|period|ms", read_choice, FIELD(listing.unit),
     "how costs are shown; in a listing, percent is of the function"},
    {GROUP_OUTPUT, 0, "stdio", NULL, read_flag, FIELD(wants_stdio), "print plain text, as in perf"},
    {GROUP_OUTPUT, 0, "no-inline", NULL, read_flag, FIELD(listing.hides_inlining),
     "count inlined code as its caller's"},
    {GROUP_OUTPUT, 'M', "disassembler-style", "att|intel", read_choice, FIELD(listing.syntax),
     "the syntax of x86 instructions"},
    {GROUP_OUTPUT, 0, "labels", "local|offset|address", read_choice, FIELD(listing.labels),
     "how a listing names branch targets"},
    {GROUP_OUTPUT, 0, "arrows", "loops|all|none", read_choice, FIELD(listing.arrows),
     "which branches a listing draws"},

    {GROUP_HELP, 'h', "help", NULL, read_flag, FIELD(wants_help), "show this help"},
    {GROUP_HELP, 0, "version", NULL, read_flag, FIELD(wants_version), "show the version"},
};
// clang-format on

const size_t option_spec_count = ARRAY_LENGTH(option_specs);

const char *option_group_title(enum option_group group)
{
    switch (group) {
    case GROUP_INPUT_FILES:
    case GROUP_INPUT: return "Input";
    case GROUP_FILTERS: return "Filters";
    case GROUP_FILES: return "Files";
    case GROUP_BROWSER:
    case GROUP_OUTPUT: return "Output";
    case GROUP_HELP: return "Help";
    default: return "Options";
    }
}

void options_deinit(struct options *options)
{
    vector_deinit(&options->arguments);
    vector_deinit(&options->inputs);
    vector_deinit(&options->event_names);
    vector_deinit(&options->selection.events);
    vector_deinit(&options->selection.objects);
    vector_deinit(&options->selection.focused);
    vector_deinit(&options->selection.ignored);
    vector_deinit(&options->selection.shape.hidden);
    vector_deinit(&options->selection.shape.shown);
    vector_deinit(&options->filter.pids);
    vector_deinit(&options->filter.tids);
    vector_deinit(&options->filter.cpus);
    vector_deinit(&options->filter.thread_names);
    vector_deinit(&options->paths.debug_dirs);
    vector_deinit(&options->paths.source_maps);
    vector_deinit(&options->paths.jit_files);
    vector_deinit(&options->sort_keys);
    vector_deinit(&options->old_inputs);
    vector_deinit(&options->new_inputs);
    vector_deinit(&options->record.command);
    vector_deinit(&options->record.events);
    vector_deinit(&options->record.pids);
    vector_deinit(&options->record.tids);
    vector_deinit(&options->record.cpus);
    vector_deinit(&options->pgo.binaries);
    vector_deinit(&options->pgo.weighted_inputs);
    vector_deinit(&options->pgo.lists);
    arena_deinit(&options->arena);
}
