#include "describe.h"

#include "base/text.h"

#include <stdio.h>

static bool is_choice(const struct option_spec *spec)
{
    return spec->value && strchr(spec->value, '|');
}

static bool is_list(const struct option_spec *spec)
{
    return text_ends_with(spec->value, ",...");
}

static bool takes_path(const struct option_spec *spec)
{
    return strstr(spec->value, "FILE") || strstr(spec->value, "DIR") || strstr(spec->value, "LIST");
}

// The words alone of "fp|dwarf[,BYTES]" or "sym|dso,...".
static void print_choices(const struct option_spec *spec)
{
    for (const char *at = spec->value; at; at = strchr(at, '|')) {
        at += *at == '|';
        printf("%s%.*s", at == spec->value ? "" : " ", (int)strcspn(at, "|[,"), at);
    }
}

// The first words of all commands or, after the first word of some, their second words.
static void print_command_words(const char *first)
{
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        int length = (int)strcspn(name, " ");
        if (!first)
            printf("%.*s ", length, name);
        else if (name[length] && strncmp(name, first, length + 1) == 0)
            printf("%s ", name + length + 1);
    }
}

// How a shell is told what to offer.
struct dialect {
    const char *words; // those between the program's name and the cursor
    const char *before_offers, *after_offers;
    void (*print_branch)(const struct command *command);
};

static void print_word_branch(const struct dialect *dialect, const char *typed, const char *command)
{
    printf("    '%.*s ') %s", (int)strcspn(typed, " "), typed, dialect->before_offers);
    print_command_words(command);
    printf("%s", dialect->after_offers);
}

// Prints a `case` over the words typed so far, with a branch for each command. The one without a
// name fits anything, and so comes last.
static void print_cases(const struct dialect *dialect)
{
    printf("    case \"%s \" in\n", dialect->words);
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        if (!*name)
            continue;
        if (strchr(name, ' ')) {
            print_word_branch(dialect, name, name);
            puts(" ;;");
        }
        printf("    '%s '*)\n", name);
        dialect->print_branch(*command);
        puts("        ;;");
    }
    print_word_branch(dialect, "help", NULL);
    puts(" ;;");
    print_word_branch(dialect, "", NULL);
    puts(" ;&\n    *)");
    dialect->print_branch(&overview_command);
    puts("        ;;\n    esac");
}

// Where nothing is offered, bash completes file names.
static void print_bash_branch(const struct command *command)
{
    puts("        case $previous in");
    for (const struct option_spec *spec = NULL; next_option(command, &spec);) {
        if (!spec->value)
            continue;
        printf("        --%s", spec->name);
        if (spec->letter)
            printf(" | -%c", spec->letter);
        fputs(") offers='", stdout);
        if (is_choice(spec))
            print_choices(spec);
        puts("' ;;");
    }
    fputs("        *) if [[ $current == -* ]]; then offers='", stdout);
    for (const struct option_spec *spec = NULL; next_option(command, &spec);)
        printf("--%s ", spec->name);
    putchar('\'');
    if (command == &record_command)
        fputs("\n           elif [[ $current != */* && ($previous == -* || $COMP_CWORD == 2) ]]; "
              "then offers=$(compgen -c -- \"$current\")",
              stdout);
    puts("; fi ;;\n        esac");
}

void print_bash_completion(void)
{
    // bash makes three words of --format=json. Of a list, only the last item is completed.
    puts("_hotloop() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} "
         "offers=\n"
         "    [[ $current != = ]] || current=\n"
         "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    local last=${current##*,}");
    print_cases(
        &(struct dialect){"${COMP_WORDS[*]:1:COMP_CWORD-1}", "offers='", "'", print_bash_branch});
    puts("    mapfile -t COMPREPLY < <(compgen -P \"${current%\"$last\"}\" -W \"$offers\" -- "
         "\"$last\")\n"
         "}\n"
         "complete -o default -F _hotloop hotloop");
}

static void print_zsh_option(const struct option_spec *spec, bool is_long)
{
    if (is_long)
        printf(" \\\n            '*--%s%s[", spec->name, spec->value ? "=" : "");
    else
        printf(" \\\n            '*-%c%s[", spec->letter, spec->value ? "+" : "");
    for (const char *at = spec->help; *at; at++) {
        if (*at == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]\\", *at) ? "\\" : "", *at);
    }
    putchar(']');
    if (is_choice(spec)) {
        fputs(is_list(spec) ? ":choice:_sequence compadd - " : ":choice:(", stdout);
        print_choices(spec);
        fputs(is_list(spec) ? "" : ")", stdout);
    } else if (spec->value) {
        fputs(takes_path(spec) ? ":path:_files" : ":value: ", stdout);
    }
    putchar('\'');
}

static void print_zsh_branch(const struct command *command)
{
    // What follows `record` and its options is a command line of its own.
    fputs(command == &record_command
              ? "        shift words; ((CURRENT--))\n"
                "        _arguments -s -S '(-)1:command:_command_names -e' '*::argument:_normal'"
              : "        _arguments -s '*:argument:_files'",
          stdout);
    for (const struct option_spec *spec = NULL; next_option(command, &spec);) {
        print_zsh_option(spec, true);
        if (spec->letter)
            print_zsh_option(spec, false);
    }
    putchar('\n');
}

void print_zsh_completion(void)
{
    puts("#compdef hotloop");
    print_cases(&(struct dialect){"${words[2,CURRENT-1]}", "compadd ", "", print_zsh_branch});
}
