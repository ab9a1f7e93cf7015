// Each sample outside the program climbs its stack, in rounds, until it meets a loop. A round
// analyses the functions that enough samples have reached.
#include "analysis/why/attribution.h"

#include "query/positions.h"
#include "query/shape.h"

enum {
    MOST_OWN_FRAMES = 3, // a loop further out than that is hardly the one to mend
};

// Some cost on its way to a spot.
struct charge {
    struct cost cost;
    uint32_t tally;
    uint32_t location, callers; // where it has got to
    // Where it goes if it meets no loop, or NO_ID. A library's cost stays where it is. The kernel's
    // goes to the first frame of the program's own, or else to the first that is not the kernel's.
    uint32_t fallback;
    uint32_t entered, through; // as in struct outside_cost
    enum outside_work work;
    uint8_t own_frames; // that it has passed
    bool is_settled;    // it stays where it is, in a loop or not
    bool is_outside;    // it is not the cost of that location itself
    bool began_in_kernel, has_met_program;
};

typedef VECTOR(struct charge) charge_list;

struct attributor {
    struct attribution *attribution;
    const struct profile *profile;
    uint32_t *analysed; // for each function, its index in the attribution or NO_ID
    uint64_t *periods;  // that have reached each function
    uint64_t least_period;
    size_t first_new; // among the attribution's functions
};

// A cold part has the analysis of its function. Compilations of generated code each have their own.
static uint32_t function_at(const struct profile *profile, uint32_t location)
{
    uint32_t function = profile->locations.items[location].function;
    uint32_t image = profile->functions.items[function].image;
    uint32_t leader = profile_function_leader(profile, function);
    bool is_part = profile->functions.items[leader].image == image &&
                   image_set_origin(profile->images, image)->kind == IMAGE_FILE;
    return is_part ? leader : function;
}

static void fall_back(struct charge *charge)
{
    charge->location = charge->fallback;
    charge->is_settled = true;
    charge->is_outside = charge->began_in_kernel;
    charge->entered = charge->has_met_program ? charge->entered : NO_ID;
    charge->own_frames = 0;
}

// Moves to the next frame of the program's own. A fault stays at the instruction that caused it,
// and an exception at the call that threw it.
static void climb(struct attributor *attributor, struct charge *charge)
{
    const struct profile *profile = attributor->profile;
    while (charge->callers != NO_CALLERS && charge->own_frames < MOST_OWN_FRAMES) {
        struct function_role left = role_at(&attributor->attribution->roles, charge->location);
        const struct stack *stack = &profile->stacks.items[charge->callers];
        if (left.is_outside || left.is_standard) {
            charge->work = MINIMUM(charge->work, left.work);
            if (!left.is_kernel && !charge->own_frames)
                charge->entered = profile->locations.items[charge->location].function;
        } else if (!charge->own_frames++) {
            charge->through = profile->locations.items[charge->location].function;
        }
        charge->location = stack->location;
        charge->callers = stack->parent;
        struct function_role role = role_at(&attributor->attribution->roles, charge->location);
        if (charge->fallback == NO_ID && !role.is_kernel &&
            !image_is_stand_in(profile, profile->locations.items[charge->location].image))
            charge->fallback = charge->location;
        if (!role.is_outside && (!role.is_standard || left.is_kernel)) {
            charge->is_settled = left.is_kernel || charge->work == OUTSIDE_THROW;
            if (charge->began_in_kernel && !charge->has_met_program)
                charge->fallback = charge->location;
            charge->has_met_program = true;
            return;
        }
    }
    fall_back(charge);
}

static void list_charges(struct attributor *attributor, charge_list *charges)
{
    const struct analyser *analyser = &attributor->attribution->analyser;
    const struct selection *selection = analyser->selection;
    vector_each(tally, &attributor->profile->tallies) {
        if (selection_series_of(selection, tally) != 0)
            continue;
        struct function_role role = role_at(&attributor->attribution->roles, tally->location);
        struct charge *charge = vector_push(
            charges, (struct charge){.cost = tally->cost,
                                     .tally = vector_index(&attributor->profile->tallies, tally),
                                     .location = tally->location,
                                     .callers = tally->callers,
                                     .fallback = role.is_kernel ? NO_ID : tally->location,
                                     .entered = NO_ID,
                                     .work = OUTSIDE_LIBRARY,
                                     .is_settled = !role.is_outside,
                                     .is_outside = role.is_outside,
                                     .began_in_kernel = role.is_kernel});
        if (role.is_outside)
            climb(attributor, charge);
    }
}

static void analyse_function(void *context, size_t task, unsigned worker)
{
    struct attributor *attributor = context;
    struct attribution *attribution = attributor->attribution;
    struct analysed_function *function = attribution->functions.items[attributor->first_new + task];
    function_analysis_init(&function->analysis, &attribution->analyser, worker, function->id);
    loop_reports_init(&function->loops, &function->analysis);
}

static void analyse_reached(struct attributor *attributor, const charge_list *charges)
{
    struct attribution *attribution = attributor->attribution;
    vector_each(charge, charges) {
        uint64_t *period = &attributor->periods[function_at(attributor->profile, charge->location)];
        *period = saturating_add(*period, charge->cost.period);
    }
    SCOPED_VECTOR id_list reached = {0};
    attributor->first_new = attribution->functions.count;
    for (uint32_t id = 0; id < attributor->profile->functions.count; id++) {
        if (attributor->analysed[id] != NO_ID ||
            attributor->periods[id] < MAXIMUM(attributor->least_period, 1))
            continue;
        attributor->analysed[id] = attribution->functions.count;
        struct analysed_function *function = allocate(1, sizeof *function);
        function->id = id;
        vector_push(&attribution->functions, function);
        vector_push(&reached, id);
    }
    if (reached.count)
        run_with_debug_info(attributor->profile, &reached, DEBUG_VARIABLES, analyse_function,
                            attributor);
}

static void add_outside(struct attributed_spot *spot, uint32_t instruction,
                        const struct charge *charge)
{
    struct outside_key key = {.instruction = instruction,
                              .entered = charge->entered,
                              .through = charge->own_frames ? charge->through : NO_ID};
    struct outside_cost *outside = map_entry(&spot->outside, key);
    outside->samples += charge->cost.samples;
    outside->in_user_mode += charge->began_in_kernel ? 0 : charge->cost.samples;
    outside->of_kind[charge->work] += charge->cost.samples;
}

// False if the charge has to go on.
static bool try_to_settle(struct attributor *attributor, const struct charge *charge)
{
    uint32_t index = attributor->analysed[function_at(attributor->profile, charge->location)];
    if (index == NO_ID)
        return charge->is_settled;
    const struct analysed_function *function = attributor->attribution->functions.items[index];
    const struct function_analysis *analysis = &function->analysis;
    uint32_t instruction = flow_instruction_at(
        &analysis->graph, attributor->profile->locations.items[charge->location].address);
    if (instruction == NO_ID)
        return charge->is_settled;
    uint32_t loop = spot_loop_of(
        function, loop_of_instruction(&analysis->loops, &analysis->graph, instruction));
    if (loop == NO_ID && !charge->is_settled)
        return false;
    struct attributed_spot *spot =
        map_entry(&attributor->attribution->spots, (struct spot_key){index, loop});
    cost_add(&spot->cost, charge->cost);
    vector_push(&spot->tallies, charge->tally);
    if (charge->is_outside)
        add_outside(spot, instruction, charge);
    return true;
}

void attribution_init(struct attribution *attribution, const struct selection *selection,
                      uint64_t least_period, const id_list *own)
{
    const struct profile *profile = selection->profile;
    *attribution = (struct attribution){0};
    analyser_init(&attribution->analyser, selection, true);
    function_roles_init(&attribution->roles, selection, own);
    struct attributor attributor = {
        .attribution = attribution,
        .profile = profile,
        .analysed = allocate_ids(profile->functions.count),
        .periods = allocate(profile->functions.count, sizeof *attributor.periods),
        .least_period = least_period};
    SCOPED_VECTOR charge_list charges = {0};
    list_charges(&attributor, &charges);
    while (charges.count) {
        vector_keep_if(charge, &charges, charge->location != NO_ID);
        analyse_reached(&attributor, &charges);
        vector_keep_if(charge, &charges, !try_to_settle(&attributor, charge));
        vector_each(charge, &charges)
            climb(&attributor, charge);
    }
    free(attributor.analysed);
    free(attributor.periods);
}

void attribution_deinit(struct attribution *attribution)
{
    vector_each(spot, &attribution->spots) {
        map_deinit(&spot->outside);
        vector_deinit(&spot->tallies);
    }
    map_deinit(&attribution->spots);
    vector_each(function, &attribution->functions) {
        loop_reports_deinit(&(*function)->loops);
        function_analysis_deinit(&(*function)->analysis);
        free(*function);
    }
    vector_deinit(&attribution->functions);
    function_roles_deinit(&attribution->roles);
    analyser_deinit(&attribution->analyser);
}
