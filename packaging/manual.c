#include "describe.h"

#include <stdio.h>

// roff gives a meaning to backslashes, to hyphens, and to a dot or quote that begins a line.
static void print_escaped(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\\' || *text == '-')
            putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
    }
}

static void print_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text);
    puts(after);
}

static void print_option(const struct option_spec *spec)
{
    fputs(".TP\n\\fB", stdout);
    if (spec->letter)
        printf("\\-%c, ", spec->letter);
    fputs("\\-\\-", stdout);
    print_escaped(spec->name);
    print_line(spec->value ? "\\fR \\fI" : "", spec->value ? spec->value : "", "\\fR");
    print_line("", spec->help, "");
}

static void print_examples(const struct example *examples)
{
    puts(".PP\nExamples:\n.RS");
    for (const struct example *example = examples; example->command; example++) {
        print_line(".TP\n\\fB", example->command, "\\fR");
        print_line("", example->meaning, "");
    }
    puts(".RE");
}

static void print_command(const struct command *command)
{
    fputs(*command->name ? ".SS hotloop " : ".SS hotloop", stdout);
    print_escaped(command->name);
    print_line(" ", command->arguments, "");
    if (*command->name)
        print_line("", command->description, "");
    else
        print_line("With no command: ", command->summary, ".");
    unsigned shared = command->option_groups & GROUP_INPUT ? GROUPS_OF_READING : GROUP_HELP;
    for (const struct option_spec *spec = NULL; next_option(command, &spec);) {
        if (!(spec->group & shared))
            print_option(spec);
    }
    print_examples(command->examples);
}

static void print_shared_options(void)
{
    puts(".SH OPTIONS\nOf every command that reads a recording; \\fBarchive\\fR takes no filters, "
         "and \\fBdiff\\fR no \\-i.");
    const struct command reader = {.option_groups = GROUPS_OF_READING};
    const char *title = NULL;
    for (const struct option_spec *spec = NULL; next_option(&reader, &spec);) {
        const char *own_title = option_group_title(spec->group & GROUPS_OF_READING);
        if (own_title != title)
            print_line(".SS ", title = own_title, "");
        print_option(spec);
    }
}

void print_manual(void)
{
    puts(".TH HOTLOOP 1 \"\" \"hotloop " HOTLOOP_VERSION "\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\nhotloop \\- find the hot loop in a profile\n"
         ".SH SYNOPSIS\n\\fBhotloop\\fR [\\fICOMMAND\\fR] [\\fIOPTION\\fR...] "
         "[\\fIARGUMENT\\fR...]\n"
         ".SH DESCRIPTION\nShows the cost of each function, loop, line and instruction in a "
         "recording, and says what it could not see. It reads perf.data, FreeBSD's hwpmc logs, "
         "JIT dumps, branch traces and LLVM profiles.\n"
         ".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    print_shared_options();
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B DEBUGINFOD_URLS\nServers to ask for missing binaries, debug files and source.\n"
         ".TP\n.B PERF_BUILDID_DIR\nperf's cache of binaries, if it is not ~/.debug.\n"
         ".TP\n.B HOTLOOP_LLVM\nThe LLVM library that lists code other than x86.\n"
         ".TP\n.BR EDITOR \", \" NO_COLOR \", \" TMPDIR\nAs usual.\n"
         ".SH EXIT STATUS\n0 for an answer, also one with notes; 1 for a failure; 2 for wrong "
         "usage. \\fBrecord\\fR passes on that of its command.\n"
         ".SH SEE ALSO\n.BR perf (1),\nand the full manual, with a tour, in "
         "\\fIshare/doc/hotloop\\fR "
         "under \\fI/usr\\fR or wherever else hotloop was installed.");
}
