#include "code/debug_info.h"

#include "base/file.h"
#include "code/image_private.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

struct unit_range {
    code_address start, end;
    Dwarf_Die unit;
};

struct debug_info {
    Dwarf *dwarf;
    VECTOR(struct unit_range) ranges;
    struct string_pool names;
    MAP(struct {
        void *key;
        struct debug_scope *scope;
    }) scopes;
};

static struct debug_info *lock_info(struct image *image)
{
    const struct elf_file *file = image_debug_file(image);
    pthread_mutex_lock(&image->lock);
    if (image->debug_info)
        return image->debug_info;
    struct debug_info *info = image->debug_info = allocate(1, sizeof *info);
    SCOPED_CLOSE int descriptor = file ? open(file->path, O_RDONLY) : -1;
    info->dwarf = file ? dwarf_begin(descriptor, DWARF_C_READ) : NULL;
    Dwarf_Die unit;
    Dwarf_Addr base, start, end;
    for (Dwarf_CU *at = NULL; !dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &unit, NULL);)
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            if (start)
                vector_push(&info->ranges, (struct unit_range){start, end, unit});
    return info;
}

static const char *pooled(struct debug_info *info, Dwarf_Die *unit, const char *name)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    SCOPED_FREE char *joined =
        name && name[0] != '/' && folder ? string_format("%s/%s", folder, name) : NULL;
    return name ? string_pool_add_string(&info->names, joined ? joined : name) : NULL;
}

static uint32_t number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
    return value;
}

static const struct debug_scope *scope_of(struct debug_info *info, Dwarf_Die *unit, Dwarf_Die *die,
                                          const struct debug_scope *caller)
{
    struct debug_scope **scope = &map_entry(&info->scopes, die->addr)->scope;
    if (*scope)
        return *scope;
    Dwarf_Files *files = NULL;
    Dwarf_Attribute attribute;
    dwarf_getsrcfiles(unit, &files, NULL);
    *scope = arena_allocate(&info->names.arena, 1, sizeof **scope);
    **scope = (struct debug_scope){
        caller,
        {caller ? pooled(info, unit, dwarf_filesrc(files, number(die, DW_AT_call_file), NULL, NULL))
                : NULL,
         number(die, DW_AT_call_line), number(die, DW_AT_call_column)},
        caller ? caller->depth + 1 : 0,
        dwarf_dieoffset(die),
        dwarf_diename(die),
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)),
        pooled(info, unit, dwarf_decl_file(die)),
        number(die, DW_AT_decl_line)};
    return *scope;
}

static const struct debug_scope *descend(struct debug_info *info, Dwarf_Die *unit, Dwarf_Die *top,
                                         code_address address, const struct debug_scope *caller)
{
    Dwarf_Die die;
    for (int end = dwarf_child(top, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool is_scope = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (tag != DW_TAG_namespace && dwarf_haspc(&die, address) != 1)
            continue;
        const struct debug_scope *found = descend(
            info, unit, &die, address, is_scope ? scope_of(info, unit, &die, caller) : caller);
        if (found != caller)
            return found;
    }
    return caller;
}

static struct debug_place find(struct image *image, code_address address, enum debug_detail detail)
{
    struct debug_info *info = lock_info(image);
    struct debug_place place = {0};
    vector_each(range, &info->ranges) {
        if (address < range->start || address >= range->end)
            continue;
        Dwarf_Line *row = dwarf_getsrc_die(&range->unit, address);
        place.position.file = pooled(info, &range->unit, dwarf_linesrc(row, NULL, NULL));
        dwarf_lineno(row, (int *)&place.position.line);
        dwarf_linecol(row, (int *)&place.position.column);
        dwarf_linediscriminator(row, &place.position.discriminator);
        if (detail == DEBUG_INLINING)
            place.scope = descend(info, &range->unit, &range->unit, address, NULL);
        break;
    }
    pthread_mutex_unlock(&image->lock);
    return place;
}

void debug_info_prefetch(struct image *image)
{
    (void)image;
}

struct source_position debug_info_line(struct image *image, code_address address)
{
    return find(image, address, DEBUG_LINES).position;
}

struct debug_place debug_info_place(struct image *image, code_address address)
{
    return find(image, address, DEBUG_INLINING);
}

void debug_info_places(struct image *image, const code_address *addresses, size_t count,
                       enum debug_detail detail, unsigned jobs, struct debug_place *places)
{
    (void)jobs;
    for (size_t i = 0; i < count; i++)
        places[i] = find(image, addresses[i], detail);
}

const struct debug_scope *debug_scope_find_inlined(const struct debug_scope *scope,
                                                   bool (*is_wanted)(const struct debug_scope *,
                                                                     void *context),
                                                   void *context)
{
    for (; scope && scope->caller; scope = scope->caller)
        if (is_wanted(scope, context))
            return scope;
    return NULL;
}

struct source_origin debug_info_source(struct image *image, const char *file)
{
    (void)image, (void)file;
    return (struct source_origin){0};
}

struct image_problem debug_info_problem(struct image *image)
{
    return image_debug_file(image)
               ? (struct image_problem){0}
               : (struct image_problem){"no-debug-info", "no line information; build with -g"};
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    dwarf_end(info->dwarf);
    vector_deinit(&info->ranges);
    string_pool_deinit(&info->names);
    map_deinit(&info->scopes);
    free(info);
}
