// The stacks, and what they cost in a part of the timeline.

/**
 * @typedef {{id: number, label: string, name: string, object: string, kind: number,
 *     functionId: number, figures: number[]}} Routine A function, or one that was only inlined.
 * @typedef {{routine: Routine, host: Routine, loopRow: number, spot: number,
 *     location: number, isInlined: boolean, peak: number}} Frame Its host is the function that
 *     holds its code.
 *
 * @typedef {object} Call
 * @property {number} id Greater than its caller's.
 * @property {Frame} frame
 * @property {Call | undefined} caller
 * @property {Call[]} callees
 * @property {Call | undefined} owner Itself or the nearest caller that is the program's  own code.
 * @property {number} spot What its cost counts towards, or -1. A wait's is its caller's.
 *
 * @typedef {object} Costs
 * @property {number} measure
 * @property {boolean} isWhole
 * @property {boolean} isEstimated
 * @property {number} weight
 * @property {Float64Array} self This and the others have a figure for each call.
 * @property {Float64Array} selfSamples
 * @property {Float64Array} total
 * @property {Float64Array} totalSamples
 */

/** @type {Routine[]} */
const routines =
    profile.routines.map(([label, longerName, object, kind, functionId, ...figures], id) => ({
        id,
        label,
        name: longerName || label,
        object: profile.objectNames[object],
        kind,
        functionId,
        figures
    }));

const routineOfFunction =
    new Map(routines.filter(({functionId}) => functionId >= 0).map((own) => [own.functionId, own]));

const calls = unpackCalls();

/** @param {Routine} routine */
function isProgramsOwn({kind}) {
    return KINDS[kind] === "own" || KINDS[kind] === "generated";
}

function unpackCalls() {
    const frames =
        profile.frames.map(([routine, host, loopRow, spot, location, isInlined, peak]) => ({
            routine: routines[routine],
            host: routines[host],
            loopRow,
            spot,
            location,
            isInlined: isInlined > 0,
            peak
        }));
    /** @type {Call[]} */
    const all = [];
    for (let id = 0; 2 * id < profile.calls.length; id++) {
        const [caller, frame] =
            [all[id - profile.calls[2 * id]], frames[profile.calls[2 * id + 1]]];
        all[id] = {id, frame, caller, callees: [], owner: caller?.owner, spot: frame.spot};
        if (isProgramsOwn(frame.routine)) all[id].owner = all[id];
        if (caller && frame.spot < 0 && !isProgramsOwn(frame.host)) all[id].spot = caller.spot;
        caller?.callees.push(all[id]);
    }
    return all;
}

/**
 * @param {number[]} triples @param {number} start
 * @param {(call: Call, samples: number, weight: number) => void} visit
 */
function eachStack(triples, start, visit) {
    for (let at = start; at < triples.length; at += 3)
        visit(calls[triples[at]], triples[at + 1], triples[at + 2]);
}

/** @param {Choice} choice @param {number} measure @returns {Costs} */
function costsOf(choice, measure) {
    const [self, selfSamples] = [new Float64Array(calls.length), new Float64Array(calls.length)];
    const add = (/** @type {number[]} */ triples, /** @type {number} */ start) =>
        eachStack(triples, start, ({id}, samples, weight) => {
            self[id] += weight;
            selfSamples[id] += samples;
        });
    const {stacks, cells} = profile.measures[measure];
    if (isWhole(choice)) add(stacks, 0);
    for (const cell of isWhole(choice) ? [] : cells) {
        const [track, slice] = cell;
        const hasTrack = choice.tracks.length === 0 || choice.tracks.includes(track);
        if (hasTrack && slice >= choice.from && slice < choice.to) add(cell, 2);
    }
    const [total, totalSamples] = [self, selfSamples].map(withCallees);
    return {
        measure,
        isWhole: isWhole(choice),
        isEstimated: isWhole(choice) ? profile.isEstimated : profile.timeline.isEstimated,
        weight: self.reduce((a, b) => a + b, 0),
        self,
        selfSamples,
        total,
        totalSamples
    };
}

/** @param {Float64Array} own */
function withCallees(own) {
    const sums = own.slice();
    for (let id = calls.length - 1; id >= 0; id--) {
        const {caller} = calls[id];
        if (caller) sums[caller.id] += sums[id];
    }
    return sums;
}

/**
 * Over the whole recording. These are exact, also where the stacks are a sample.
 * @param {Routine | undefined} routine @param {number} measure
 */
function figuresOf(routine, measure) {
    const [samples = 0, self = 0, total = 0] = routine?.figures.slice(3 * measure) ?? [];
    return {samples, self, total};
}

/**
 * The calls that are not beneath another of their routine, and so count each sample once.
 * @param {Costs} costs
 */
function outermostCalls({total}) {
    const [found, open] = [/** @type {Call[]} */ ([]), new Uint32Array(routines.length)];
    const pending = calls.filter(({caller}) => !caller).map((call) => ({call, step: 1}));
    for (let next = pending.pop(); next; next = pending.pop()) {
        const {call, step} = next;
        open[call.frame.routine.id] += step;
        if (step < 0) continue;
        if (open[call.frame.routine.id] === 1) found.push(call);
        pending.push({call, step: -1});
        for (const callee of call.callees) {
            if (total[callee.id] > 0) pending.push({call: callee, step: 1});
        }
    }
    return found;
}

/**
 * For each routine. A function's self has the calls that were inlined into it.
 * @param {Costs} costs
 */
function routineCosts(costs) {
    if (costs.isWhole) return routines.map((routine) => figuresOf(routine, costs.measure));
    const sums = routines.map(() => ({samples: 0, self: 0, total: 0}));
    for (const {id, frame} of calls) {
        sums[frame.host.id].samples += costs.selfSamples[id];
        sums[frame.host.id].self += costs.self[id];
    }
    for (const {id, frame} of outermostCalls(costs))
        sums[frame.routine.id].total += costs.total[id];
    return sums;
}

/** @param {Call} call */
function isWait({frame}) {
    return KINDS[frame.routine.kind] === "waiting";
}

/** The measure that has the waits, or -1. */
const WAITS = profile.measures.findIndex(({hasWaits}) => hasWaits);

/** Whether the selection has waits, but no running. */
function onlyWaited() {
    const weightOf = (/** @type {number} */ measure) => costsOf(selected(), measure).weight;
    return WAITS > 0 && weightOf(0) === 0 && weightOf(WAITS) > 0;
}
