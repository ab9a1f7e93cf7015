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

// The options that all reading commands share stand once, in a section of their own.
static void print_command(const struct command *command)
{
    fputs(".SS hotloop ", stdout);
    print_escaped(command->name);
    print_line(" ", command->arguments, "");
    print_line("", *command->name ? command->description : command->summary, "");
    bool reads = (command->option_groups & GROUPS_OF_READING) == GROUPS_OF_READING;
    for (const struct option_spec *spec = NULL; next_option(command, &spec);) {
        if (!(spec->group & (reads ? GROUPS_OF_READING : GROUP_HELP)))
            print_option(spec);
    }
    puts(".PP\nExamples:");
    for (const struct example *example = command->examples; example->command; example++) {
        print_line(".TP\n\\fB", example->command, "\\fR");
        print_line("", example->meaning, "");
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
         "recording, and says what it could not see.\n"
         ".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH OPTIONS\nOf every command that reads a recording:");
    const struct command reader = {.option_groups = GROUPS_OF_READING};
    for (const struct option_spec *spec = NULL; next_option(&reader, &spec);)
        print_option(spec);
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B DEBUGINFOD_URLS\nServers to ask for missing binaries, debug files and source.\n"
         ".TP\n.B PERF_BUILDID_DIR\nperf's cache of binaries, if it is not ~/.debug.\n"
         ".TP\n.B HOTLOOP_LLVM\nThe LLVM library that lists code other than x86.\n"
         ".TP\n.BR EDITOR \", \" NO_COLOR \", \" TMPDIR\nAs usual.\n"
         ".SH EXIT STATUS\n0 for an answer, also one with notes; 1 for a failure; 2 for wrong "
         "usage. \\fBrecord\\fR passes on that of its command.\n"
         ".SH SEE ALSO\n.BR perf (1),\nand the full manual in /usr/share/doc/hotloop.");
}
