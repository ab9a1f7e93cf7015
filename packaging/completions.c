#include "describe.h"

#include <stdio.h>
#include <string.h>

static bool is_choice(const struct option_spec *spec)
{
    return spec->value && strchr(spec->value, '|');
}

static bool takes_path(const struct option_spec *spec)
{
    return spec->value && (strstr(spec->value, "FILE") || strstr(spec->value, "DIR"));
}

static void print_choices(const struct option_spec *spec)
{
    for (const char *at = spec->value; *at; at++)
        putchar(*at == '|' ? ' ' : *at);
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

// Prints a `case` over the words typed so far, with a branch for each command. The one without a
// name fits anything, and so comes last.
static void print_cases(const char *words, void (*print_branch)(const struct command *command),
                        const char *offer_before, const char *offer_after)
{
    printf("    case \"%s \" in\n", words);
    for (const struct command *const *command = commands; *command; command++) {
        if (!*(*command)->name)
            continue;
        printf("    '%s '*)\n", (*command)->name);
        print_branch(*command);
        puts("        ;;");
    }
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name, *space = strchr(name, ' ');
        if (!space)
            continue;
        printf("    '%.*s '*) %s", (int)(space - name), name, offer_before);
        print_command_words(name);
        printf("%s ;;\n", offer_after);
    }
    printf("    *)\n        %s", offer_before);
    print_command_words(NULL);
    puts(offer_after);
    print_branch(&summary_command);
    puts("        ;;\n    esac");
}

static void print_bash_branch(const struct command *command)
{
    puts("        case $previous in");
    for (const struct option_spec *spec = NULL; next_option(command, &spec);) {
        if (!is_choice(spec))
            continue;
        printf("        --%s", spec->name);
        if (spec->letter)
            printf(" | -%c", spec->letter);
        fputs(") offers='", stdout);
        print_choices(spec);
        puts("' ;;");
    }
    fputs("        *) [[ $current != -* ]] || offers='", stdout);
    for (const struct option_spec *spec = NULL; next_option(command, &spec);)
        printf("--%s ", spec->name);
    puts("' ;;\n        esac");
}

void print_bash_completion(void)
{
    puts("_hotloop() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} "
         "offers=");
    print_cases("${COMP_WORDS[*]:1:COMP_CWORD-1}", print_bash_branch,
                "((COMP_CWORD > 2)) || offers='", "'");
    puts("    mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$current\")\n"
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
        fputs(":choice:(", stdout);
        print_choices(spec);
        putchar(')');
    } else if (spec->value) {
        fputs(takes_path(spec) ? ":path:_files" : ":value:", stdout);
    }
    putchar('\'');
}

static void print_zsh_branch(const struct command *command)
{
    fputs("        _arguments -s '*:argument:_files'", stdout);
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
    print_cases("${words[2,CURRENT-1]}", print_zsh_branch, "((CURRENT > 3)) || compadd ", "");
}
