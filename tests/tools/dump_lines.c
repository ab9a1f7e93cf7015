// Prints what the debug information says of the hexadecimal addresses on standard input.
//
//     dump_lines [-l] [-q] [-s] [-j JOBS] [-r SYMFS] [-m OLD=NEW]... FILE
//
// -l asks for lines alone, -q prints only the problem, -s adds each position's source. Each
// row is a word and fields, separated by tabs.
#include "code/files/finder.h"
#include "code/files/source_paths.h"
#include "code/image/debug_info.h"
#include "code/source/source_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct settings {
    struct search_paths paths;
    enum debug_detail detail;
    unsigned jobs;
    bool is_quiet, shows_source;
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void print_position(const char *word, struct source_position position)
{
    printf("%s\t%s\t%u\t%u\t%u\n", word, or_empty(position.file), position.line, position.column,
           position.discriminator);
}

static void print_place(struct debug_location place)
{
    print_position("at", place.position);
    for (const struct debug_scope *scope = place.scope; scope; scope = scope->caller) {
        struct debug_names names = debug_scope_names(scope);
        struct source_position declared = debug_scope_declaration(scope);
        printf("in\t%s\t%s\t%s\t%u\t%u\t%" PRIx64 "\n", or_empty(names.name),
               or_empty(names.linkage_name), or_empty(declared.file), declared.line, scope->depth,
               scope->id);
        if (scope->caller)
            print_position("from", scope->call);
    }
}

static void print_source(struct source_files *files, struct image *image, struct source_position at)
{
    const struct source_file *file = source_files_find(files, image, at.file);
    struct bytes text = source_file_line(file, at.line);
    printf("source\t%s\t%u\t%d\t%s\t%s\t", or_empty(file->path), file->line_count,
           source_is_system(at.file), or_empty(file->problem.code),
           or_empty(file->problem.message));
    for (size_t i = 0; i < text.size; i++)
        printf("%02x", text.data[i]);
    printf("\n");
}

enum {
    ADDRESSES_PER_TASK = 32
};

struct placing {
    struct image *image;
    enum debug_detail detail;
    VECTOR(code_address) addresses;
    struct debug_location *places;
};

static void place(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct placing *placing = context;
    size_t end = MINIMUM((task + 1) * ADDRESSES_PER_TASK, placing->addresses.count);
    for (size_t i = task * ADDRESSES_PER_TASK; i < end; i++) {
        struct debug_location *found = &placing->places[i];
        if (placing->detail == DEBUG_LINES)
            found->position = debug_info_line(placing->image, placing->addresses.items[i]);
        else
            *found = debug_info_location(placing->image, placing->addresses.items[i]);
        for (const struct debug_scope *scope = found->scope; scope; scope = scope->caller)
            debug_scope_names(scope);
    }
}

static void examine(struct image *image, const struct settings *settings)
{
    struct placing placing = {image, settings->detail};
    for (char line[32]; fgets(line, sizeof line, stdin);)
        vector_push(&placing.addresses, strtoull(line, NULL, 16));
    size_t count = placing.addresses.count;
    SCOPED_FREE struct debug_location *places = placing.places = allocate(count, sizeof *places);
    debug_info_run(&(struct debug_request){&image, 1, settings->detail, settings->jobs},
                   count / ADDRESSES_PER_TASK + 1, place, &placing);
    vector_deinit(&placing.addresses);
    struct image_problem problem = debug_info_problem(image);
    printf("problem\t%s\t%s\n", or_empty(problem.code), or_empty(problem.message));

    struct source_files *files = source_files_create(&settings->paths);
    for (size_t i = 0; i < count && !settings->is_quiet; i++) {
        print_place(places[i]);
        if (settings->shows_source && places[i].position.file)
            print_source(files, image, places[i].position);
    }
    source_files_destroy(files);
}

static void read_option(int option, struct settings *settings)
{
    char *rest = optarg;
    switch (option) {
    case 'l': settings->detail = DEBUG_LINES; break;
    case 'q': settings->is_quiet = true; break;
    case 's': settings->shows_source = true; break;
    case 'j': settings->jobs = strtoul(optarg, NULL, 10); break;
    case 'r': settings->paths.symfs = optarg; break;
    case 'm':
        strsep(&rest, "=");
        vector_push(&settings->paths.source_maps, (struct source_map){optarg, or_empty(rest)});
        break;
    default: exit(2);
    }
}

int main(int count, char **words)
{
    struct settings settings = {.detail = DEBUG_NAMES, .jobs = 2};
    for (int option; (option = getopt(count, words, "lqsj:r:m:")) != -1;)
        read_option(option, &settings);
    struct host host = {0};
    struct image_origin origin = {
        .kind = IMAGE_FILE, .path = or_empty(words[optind]), .host = &host};
    struct finder *finder = finder_create(&settings.paths);
    struct image *image = image_create(&origin, finder);
    image_load(image);
    examine(image, &settings);
    image_destroy(image);
    finder_destroy(finder);
    vector_deinit(&settings.paths.source_maps);
    return 0;
}
