// The flame graph, which hangs from its root. Calls that are too narrow to see are drawn as one.

const NARROWEST_FRAME = 2;      // pixels
const NARROWEST_LABELLED = 28;  // pixels
const MOST_BOXES = 4000;
const SELF_EMPHASIS = 4;

/**
 * @typedef {object} Box
 * @property {FlameNode} node Of a block of small calls, the node that they are under.
 * @property {FlameNode[]} [small]
 * @property {number} depth
 * @property {number} left
 * @property {number} width
 *
 * @typedef {Tree & {zoomed: FlameNode, boxes: Map<Box, HTMLElement>}} Flame What is on the screen.
 */

/**
 * The zoomed node with its callers, and what is beneath it, level by level.
 * @param {Tree} tree @param {FlameNode} zoomed
 */
function layOutBoxes(tree, zoomed) {
    /** @type {Box[]} */
    const boxes = pathTo(zoomed).map((node) => ({node, depth: node.depth, left: 0, width: 1}));
    const least = Math.max(zoomed.weight * NARROWEST_FRAME / window.innerWidth,
        profile.leastShare * tree.costs.weight);
    for (let at = zoomed.depth; at < boxes.length; at++) {
        if (boxes[at].small) continue;
        const {node} = boxes[at];
        const children = childrenOf(tree, node);
        const wide =
            boxes.length < MOST_BOXES ? children.filter(({weight}) => weight >= least) : [];
        const small = children.slice(wide.length);
        let {left} = boxes[at];
        for (const child of wide) {
            boxes.push(
                {node: child, depth: child.depth, left, width: child.weight / zoomed.weight});
            left += child.weight / zoomed.weight;
        }
        const width = sum(small.map(({weight}) => weight)) / zoomed.weight;
        if (small.length > 0) boxes.push({node, small, depth: node.depth + 1, left, width});
    }
    return boxes;
}

/** @param {FlameNode} node */
function isInlined({isHeading, strands}) {
    return !isHeading && strands.every(({call}) => call.frame.isInlined);
}

/** @param {FlameNode} node */
function nodeName(node) {
    return node.routine.name + (isInlined(node) ? " (inlined)" : "");
}

/** @param {Tree} tree @param {FlameNode[]} nodes */
function factsOf(tree, nodes) {
    const {weight: whole, measure, isEstimated} = tree.costs;
    const {isTime, hasWaits} = profile.measures[measure];
    const weight = sum(nodes.map((node) => node.weight));
    const self = sum(nodes.map((node) => selfOf(tree, node)));
    return [
        `${isEstimated ? "about " : ""}${percent(weight / (whole || 1))} total`,
        !tree.isInverted && `${percent(self / (whole || 1))} self`, isTime && duration(weight),
        !hasWaits && counted(sum(nodes.map(({samples}) => samples)), "sample"),
        nodes.length === 1 && nodes[0].routine.object
    ].filter(Boolean)
        .join(" · ");
}

/** @param {Tree} tree @param {FlameNode[]} small */
function nameOfBlock({isInverted}, small) {
    const noun = !isInverted ? "call" : small[0].depth > 1 ? "caller" : "function";
    return counted(small.length, `small ${noun}`);
}

/** @param {FlameNode} node @param {Attributes} more */
function zoomPlace(node, more = {}) {
    const zoom = pathTo(node).slice(1).map(({routine}) => routine.id).join(".");
    return amended({zoom, small: undefined, ...more});
}

/**
 * Its hue tells the kind of code. The more of the view's cost is its own, the deeper that is.
 * @param {Tree} tree @param {Box} box @param {FlameNode} zoomed
 */
function drawBox(tree, {node, small, depth, left, width}, zoomed) {
    const isAbove = depth < zoomed.depth;
    const heat = isAbove ? 0 : heatOf(SELF_EMPHASIS * selfOf(tree, node) / (zoomed.weight || 1));
    const style = variables({left: percent(left, 3), width: percent(width, 3), depth, heat});
    const isZoomed = node === zoomed && !small;
    const button = element("button", {
        class: `frame ${small ? "small" : `kind-${KINDS[node.routine.kind]}`}`,
        id: isZoomed && "zoomed",
        style
    },
        small ? nameOfBlock(tree, small) : node.routine.label);
    button.tabIndex = isZoomed ? 0 : -1;
    button.classList.toggle("above", isAbove);
    button.classList.toggle("inlined", !small && isInlined(node));
    button.classList.toggle("narrow", width * window.innerWidth < NARROWEST_LABELLED);
    button.onclick = () => location.hash = zoomPlace(node, {small: small?.length});
    return button;
}

/** @param {Box} box @param {string} key @param {Box[]} boxes */
function neighbourOf(box, key, boxes) {
    const level = boxes.filter(({depth}) => depth === box.depth);
    const parentOf = (/** @type {Box} */ {node, small}) => small ? node : node.parent;
    return {
        ArrowUp: boxes.find(({node, small}) => !small && node === parentOf(box)),
        ArrowDown: box.small ? box : boxes.find((other) => parentOf(other) === box.node),
        ArrowLeft: level[level.indexOf(box) - 1],
        ArrowRight: level[level.indexOf(box) + 1]
    }[key];
}

/**
 * The line that tells of the frame under the pointer or in focus.
 * @param {Flame} flame @param {HTMLElement} graph
 */
function drawFrameStatus(flame, graph) {
    const hint = `${wholeOf(flame.costs)}. Click to zoom; arrow keys move and Escape zooms out.`;
    const status = element("p", {class: "status"}, hint);
    for (const [box, button] of flame.boxes) {
        const {node, small} = box;
        button.onmouseenter = button.onfocus = () =>
            refill(status, element("b", {}, factsOf(flame, small ?? [node])), "   ",
                small ? nameOfBlock(flame, small) : nodeName(node));
        button.onkeydown = (event) => {
            if (event.key === "Escape")
                location.hash = amended({zoom: undefined, small: undefined, focus: undefined});
            if (!event.key.startsWith("Arrow") || event.altKey) return;
            event.preventDefault();
            flame.boxes.get(neighbourOf(box, event.key, [...flame.boxes.keys()]) ?? box)?.focus();
        };
    }
    graph.onmouseleave = () => refill(status, hint);
    return status;
}

/** @param {Flame} flame */
function drawFlameLegend({boxes, costs}) {
    const kinds = new Set(
        [...boxes.keys()].filter(({node}) => node.parent).map(({node}) => node.routine.kind));
    const withoutStacks = "No stacks were recorded, so this shows objects, functions and inlined " +
        "calls; record with -g to see callers. ";
    return element("div", {class: "footnote"},
        drawLegend(KINDS.filter((_, kind) => kinds.has(kind))),
        element("span", {}, !profile.hasStacks && withoutStacks,
            "A deeper colour has more cost of its own. Stripes join calls that are too narrow to draw.",
            costs.isEstimated && " Widths come from a sample of the stacks."));
}

/** @param {Tree} tree @param {Routine | undefined} focus */
function drawFlameChoices({costs, isInverted}, focus) {
    const turned = (/** @type {Attributes} */ changes) =>
        amended({zoom: undefined, small: undefined, ...changes});
    return [
        choices("Direction",
            [
                choice("top down", turned({inverted: undefined}), !isInverted),
                choice("inverted", turned({inverted: 1}), isInverted)
            ]),
        WAITS > 0 && !onlyWaited() &&
            choices("Cost",
                [
                    choice("running", turned({waiting: undefined}), costs.measure === 0),
                    choice("waiting", turned({waiting: 1}), costs.measure === WAITS)
                ]),
        focus && choices("Focus", [choice("all functions", turned({focus: undefined}), false)])
    ];
}

function drawFlames() {
    const showsWaits = WAITS > 0 && (details().has("waiting") || onlyWaited());
    const costs = costsOf(selected(), showsWaits ? WAITS : 0);
    const tree = {costs, isInverted: details().has("inverted")};
    const focus = routines[parseInt(details().get("focus") ?? "")];
    const path = details().get("zoom")?.split(".") ?? (focus ? [String(focus.id)] : []);
    const zoomed = nodeAt(tree, rootOf(tree, focus), path);
    const boxes =
        new Map(layOutBoxes(tree, zoomed).map((box) => [box, drawBox(tree, box, zoomed)]));
    const style = variables({levels: 1 + ([...boxes.keys()].at(-1)?.depth ?? 0)});
    const graph = element("div", {class: "flames", style}, [...boxes.values()]);
    const flame = {...tree, zoomed, boxes};
    const panel = element("aside", {class: "card panel", id: "panel"});
    const search = drawFrameSearch(flame, graph, panel);
    return [
        element("div", {class: "toolbar"}, drawFlameChoices(tree, focus),
            drawFrameStatus(flame, graph), search),
        element("div", {class: "beside"},
            element("div", {class: "card flame-card", id: "flame-card", tabindex: -1}, graph),
            panel),
        drawFlameLegend(flame)
    ];
}
