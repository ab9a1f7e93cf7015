#include "cli/help.h"

enum {
    WIDEST_HELP = 100,
    OPTION_COLUMN = 30,
    COMMAND_COLUMN = 14
};

struct help {
    struct output *output;
    struct line line;
};

// Ends the line with a text that starts at `column`, and continues there on further lines.
static void finish_wrapped(struct help *help, size_t column, enum style style, const char *text)
{
    size_t width = MINIMUM(help->output->terminal.width, WIDEST_HELP);
    if (help->line.width && help->line.width + 2 > column)
        output_line(help->output, &help->line);
    while (*text) {
        size_t length = strcspn(text, " ");
        if (help->line.width > column && help->line.width + length >= width)
            output_line(help->output, &help->line);
        line_pad_to(&help->line, help->line.width > column ? help->line.width + 1 : column);
        line_add_bytes(&help->line, style, text, length);
        text += length + (text[length] == ' ');
    }
    output_line(help->output, &help->line);
}

static void begin_section(struct help *help, const char *title)
{
    buffer_add_char(&help->output->buffer, '\n');
    output_text(help->output, STYLE_TITLE, title);
}

static void print_commands(struct help *help)
{
    begin_section(help, "Commands (each has its own --help)");
    for (const struct command *const *command = commands; *command; command++) {
        line_add_format(&help->line, STYLE_NAME, "  %s",
                        *(*command)->name ? (*command)->name : "(none)");
        finish_wrapped(help, COMMAND_COLUMN, STYLE_PLAIN, (*command)->summary);
    }
}

static void print_examples(struct help *help, const struct example *examples)
{
    begin_section(help, "Examples");
    size_t width = 0;
    for (const struct example *example = examples; example->command; example++)
        width = MAXIMUM(width, strlen(example->command));
    for (const struct example *example = examples; example->command; example++) {
        line_add_format(&help->line, STYLE_PLAIN, "  %s", example->command);
        finish_wrapped(help, MINIMUM(width + 5, WIDEST_HELP / 2 + 5), STYLE_FAINT,
                       example->meaning);
    }
}

static void print_options(struct help *help, unsigned groups)
{
    const char *title = NULL;
    for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
         spec++) {
        if (!(spec->group & groups))
            continue;
        if (title != option_group_title(spec->group & groups))
            begin_section(help, title = option_group_title(spec->group & groups));
        if (spec->letter)
            line_add_format(&help->line, STYLE_NAME, "  -%c,", spec->letter);
        line_pad_to(&help->line, strlen("  -x, "));
        line_add_format(&help->line, STYLE_NAME, "--%s", spec->name);
        if (spec->value)
            line_add_format(&help->line, STYLE_PLAIN, "%s%s",
                            option_value_is_optional(spec) ? "" : " ", spec->value);
        finish_wrapped(help, OPTION_COLUMN, STYLE_PLAIN, spec->help);
    }
}

void print_help(struct output *output, const struct command *command)
{
    struct help help = {output, {output->terminal.is_ascii}};
    line_add(&help.line, STYLE_TITLE, "Usage: ");
    line_add_format(&help.line, STYLE_PLAIN, "hotloop %s [OPTION...] %s",
                    *command->name ? command->name : "[COMMAND]", command->arguments);
    output_line(output, &help.line);
    buffer_add_char(&output->buffer, '\n');
    finish_wrapped(&help, 0, STYLE_PLAIN, command->description);
    if (!*command->name)
        print_commands(&help);
    print_examples(&help, command->examples);
    print_options(&help, command->option_groups);
    line_deinit(&help.line);
}
