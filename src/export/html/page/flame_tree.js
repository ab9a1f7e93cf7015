// The tree that the flame graph draws, which is unfolded only as far as it is looked at.
//
// From the top, a node's children are what it called. Inverted, they are who called it.

/**
 * @typedef {{call: Call, weight: number, samples: number}} Strand A node's cost through one call.
 * @typedef {{costs: Costs, isInverted: boolean}} Tree
 *
 * @typedef {object} FlameNode
 * @property {Routine} routine
 * @property {FlameNode | undefined} parent
 * @property {number} depth
 * @property {number} weight
 * @property {number} samples
 * @property {Strand[]} strands
 * @property {FlameNode[]} [children]
 * @property {boolean} [isHeading] It stands for no call, and its strands are those of its children.
 */

/** @param {number} id @param {string} name @param {number} kind @returns {Routine} */
function headingRoutine(id, name, kind) {
    return {id, label: name, name, object: "", kind, functionId: -1, figures: []};
}

/**
 * A node for each routine among some strands, the costliest first.
 * @param {FlameNode | undefined} parent @param {Strand[]} strands
 * @param {(call: Call) => Routine} routineOf
 */
function groupStrands(parent, strands, routineOf) {
    /** @type {Map<Routine, FlameNode>} */
    const nodes = new Map();
    const depth = parent ? parent.depth + 1 : 0;
    for (const strand of strands) {
        const routine = routineOf(strand.call);
        const node = entry(
            nodes, routine, () => ({routine, parent, depth, weight: 0, samples: 0, strands: []}));
        node.weight += strand.weight;
        node.samples += strand.samples;
        node.strands.push(strand);
    }
    return [...nodes.values()].sort((a, b) => b.weight - a.weight || a.routine.id - b.routine.id);
}

/** @param {Call[]} some @param {Float64Array} weights @param {Float64Array} samples */
function strandsOf(some, weights, samples) {
    return some.filter(({id}) => weights[id] > 0)
        .map((call) => ({call, weight: weights[call.id], samples: samples[call.id]}));
}

/** @param {Tree} tree @param {FlameNode} node */
function childrenOf({costs, isInverted}, node) {
    const next = (/** @type {Strand} */ {call, weight, samples}) => !isInverted ?
        strandsOf(call.callees, costs.total, costs.totalSamples) :
        call.caller ? [{call: call.caller, weight, samples}] :
                      [];
    node.children ??= groupStrands(node, node.isHeading ? node.strands : node.strands.flatMap(next),
        ({frame}) => frame.routine);
    return node.children;
}

/**
 * With a focus, its one child is that routine, from wherever it was called. Without stacks, its
 * children are the objects.
 * @param {Tree} tree @param {Routine | undefined} focus @returns {FlameNode}
 */
function rootOf({costs, isInverted}, focus) {
    const tops = focus ? outermostCalls(costs).filter(({frame}) => frame.routine === focus) :
                         calls.filter(({caller}) => !caller);
    const strands = isInverted && !focus ? strandsOf(calls, costs.self, costs.selfSamples) :
                                           strandsOf(tops, costs.total, costs.totalSamples);
    const routine = headingRoutine(-1, "all", KINDS.indexOf("other"));
    const [weight, samples] = [costs.weight, costs.selfSamples.reduce((a, b) => a + b, 0)];
    /** @type {FlameNode} */
    const root = {routine, parent: undefined, depth: 0, weight, samples, strands, isHeading: true};
    if (profile.hasStacks || isInverted || focus) return root;
    /** @type {Map<string, Routine>} */
    const objects = new Map();
    root.children = groupStrands(root, strands,
        ({frame: {routine: {object, kind}}}) => entry(objects, object,
            () => headingRoutine(
                routines.length + profile.objectNames.indexOf(object), object, kind)));
    for (const child of root.children) child.isHeading = true;
    return root;
}

/**
 * From the root down.
 * @param {FlameNode} node
 */
function pathTo(node) {
    const path = [node];
    for (let above = node.parent; above; above = above.parent) path.push(above);
    return path.reverse();
}

/**
 * Follows a path of routines as far as the tree has it.
 * @param {Tree} tree @param {FlameNode} root @param {string[]} ids
 */
function nodeAt(tree, root, ids) {
    let node = root;
    for (const id of ids) {
        const child = childrenOf(tree, node).find(({routine}) => String(routine.id) === id);
        if (!child) break;
        node = child;
    }
    return node;
}

/**
 * What was spent in the node itself. Inverted, only the first level has any.
 * @param {Tree} tree @param {FlameNode} node
 */
function selfOf({costs, isInverted}, {isHeading, depth, strands}) {
    if (isHeading || (isInverted && depth > 1)) return 0;
    return sum(strands.map(({call}) => costs.self[call.id]));
}

/**
 * The frame that has its costliest instruction.
 * @param {FlameNode} node
 */
function chiefFrame({strands}) {
    /** @type {Map<Frame, number>} */
    const peaks = new Map();
    for (const {call: {frame}, weight} of strands)
        peaks.set(frame, (peaks.get(frame) ?? 0) + weight * frame.peak);
    return [...peaks].reduce((a, b) => b[1] > a[1] ? b : a)[0];
}

/**
 * The routines whose names hold a text, the costliest first. In their share a sample counts once.
 * @param {Tree} tree @param {string} wanted
 */
function searchCalls({costs, isInverted}, wanted) {
    const sums = routineCosts(costs);
    const found = routines.filter(
        ({id, label, name}) => sums[id].total > 0 && (holds(label, wanted) || holds(name, wanted)));
    const matches = new Set(found.sort((a, b) => sums[b.id].total - sums[a.id].total));
    const [within, beneath] = [new Float64Array(calls.length), new Uint8Array(calls.length)];
    let weight = 0;
    for (const {id, frame, caller} of calls) {
        within[id] = matches.has(frame.routine) ? costs.total[id] : 0;
        beneath[id] = Number(matches.has(frame.routine)) || (caller ? beneath[caller.id] : 0);
        weight += beneath[id] * costs.self[id];
    }
    const leadsToMatch = isInverted ? beneath : withCallees(within);
    const isExact = !costs.isEstimated || (costs.isWhole && found.length < 2);
    if (found.length === 1) weight = sums[found[0].id].total;
    return {matches, sums, weight, isExact, leadsToMatch};
}
