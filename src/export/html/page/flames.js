// The flame graph, which hangs from its root. Only frames that are wide enough to see are drawn.

const NARROWEST_FRAME = 0.0012;
const NARROWEST_LABELLED = 0.025;
const SELF_EMPHASIS = 4;

/**
 * @typedef {object} Frame
 * @property {number} id
 * @property {number} depth
 * @property {number} routine
 * @property {number} start
 * @property {number} total
 * @property {number} self
 * @property {number} samples
 * @property {number} functionId Of an inlined call, the function that holds it.
 * @property {boolean} isInlined
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 *
 * @typedef {{root: Frame, zoomed: Frame, links: Map<Frame, HTMLAnchorElement>,
 *     graph: HTMLElement}} Flame What is on the screen.
 */

function growFrames() {
    /** @type {Frame[]} */
    const path = [];
    return profile.flames.frames.map(([depth, routine, total, self, samples, own], id) => {
        const parent = depth ? path[depth - 1] : undefined;
        const before = parent?.children.at(-1);
        const functionId = own < 0 && parent ? parent.functionId : own;
        const start = before ? before.start + before.total : parent?.start ?? 0;
        path[depth] = {
            id,
            depth,
            routine,
            start,
            total,
            self,
            samples,
            functionId,
            parent,
            isInlined: own !== functionId,
            children: []
        };
        parent?.children.push(path[depth]);
        return path[depth];
    });
}

/** @param {Frame} frame */
function frameName(frame) {
    const [label, longerName] = profile.flames.routines[frame.routine];
    return (longerName || label) + (frame.isInlined ? " (inlined)" : "");
}

/** @param {Frame} frame */
function frameFacts(frame) {
    return [
        `${percent(frame.total)} total`, `${percent(frame.self)} self`,
        counted(frame.samples, "sample"), profile.flames.routines[frame.routine][2]
    ].filter(Boolean)
        .join(" · ");
}

/**
 * Its callers, itself, and what is wide enough beneath it.
 * @param {Frame} zoomed
 */
function visibleFrames(zoomed) {
    const below = [zoomed];
    for (const frame of below) {
        below.push(
            ...frame.children.filter((child) => child.total >= NARROWEST_FRAME * zoomed.total));
    }
    const above = [];
    for (let frame = zoomed.parent; frame; frame = frame.parent) above.push(frame);
    return above.reverse().concat(below);
}

/**
 * The more of the view's cost is a frame's own, the hotter.
 * @param {Frame} frame @param {Frame} zoomed
 */
function drawFrame(frame, zoomed) {
    const isAbove = frame.depth < zoomed.depth;
    const scale = 1 / (zoomed.total || 1);
    const [left, width] = frame.depth > zoomed.depth ?
        [(frame.start - zoomed.start) * scale, frame.total * scale] :
        [0, 1];
    const heat = isAbove ? 0 : heatOf(SELF_EMPHASIS * frame.self * scale);
    const style =
        variables({left: percent(left, 3), width: percent(width, 3), depth: frame.depth, heat});
    const link = element("a", {class: "frame", id: `frame-${frame.id}`, style},
        profile.flames.routines[frame.routine][0]);
    link.tabIndex = frame === zoomed ? 0 : -1;
    link.classList.toggle("above", isAbove);
    link.classList.toggle("inlined", frame.isInlined);
    link.classList.toggle("narrow", width < NARROWEST_LABELLED);
    return link;
}

/** @param {Frame} frame @param {string} key @param {Frame[]} visible */
function neighbourOf(frame, key, visible) {
    const level = visible.filter((other) => other.depth === frame.depth);
    return {
        ArrowUp: frame.parent,
        ArrowDown: frame.children[0],
        ArrowLeft: level[level.indexOf(frame) - 1],
        ArrowRight: level[level.indexOf(frame) + 1]
    }[key];
}

/**
 * Gives which routines match, and their share, in which a sample counts once.
 * @param {Frame} root @param {string} wanted
 */
function searchFrames(root, wanted) {
    const matches = profile.flames.routines.map(([label, longerName], index) => index > 0 &&
            wanted !== "" && `${label} ${longerName}`.toLowerCase().includes(wanted.toLowerCase()));
    let share = 0;
    const pending = [root];
    for (const frame of pending) {
        if (matches[frame.routine])
            share += frame.total;
        else
            pending.push(...frame.children);
    }
    return {matches, share};
}

/**
 * Where to go on from a frame.
 * @param {Frame} frame
 */
function drawFrameDetails(frame) {
    const code = listingPlace(frame.functionId);
    const loops = profile.loops.rows.filter((row) => row.function === frame.functionId);
    return element("div", {class: "details"},
        heading(
            frameName(frame), aside(frameFacts(frame)), [code && choice("listing", code, false)]),
        loops.length > 0 && [
            aside("The function's loops, from all its callers:"),
            ...drawTable(profile.loops, loops.slice(0, OVERVIEW_ROWS))
        ]);
}

function drawFlameLegend() {
    const {hasStacks, leastShare} = profile.flames;
    const withoutStacks = "No stacks were recorded, so this shows objects, functions and inlined " +
        "calls; record with -g to see callers. ";
    return aside(!hasStacks && withoutStacks, "Deeper colour means more cost in the frame itself. ",
        leastShare > 0 && `Frames under ${percent(leastShare, 3)} are left out.`);
}

/**
 * The search box and its result. It marks the frames, and keeps its text in their URLs.
 * @param {Flame} flame @param {string} wanted
 */
function drawFrameSearch({root, zoomed, links, graph}, wanted) {
    const found = element("output", {class: "faint"});
    const search = element("input", {
        type: "search",
        id: "find",
        placeholder: "Find a function  /",
        "aria-label": "Find a function",
        value: wanted
    });
    const placeOf = (/** @type {Frame} */ frame) =>
        place("flames", {zoom: frame !== root && frame.id, find: search.value});
    const mark = () => {
        const {matches, share} = searchFrames(root, search.value);
        found.value = search.value && `${percent(share)} matched`;
        graph.classList.toggle("searched", search.value !== "");
        for (const [frame, link] of links) {
            link.classList.toggle("match", matches[frame.routine]);
            link.href = placeOf(frame);
        }
    };
    search.oninput = () => {
        history.replaceState(null, "", placeOf(zoomed));
        mark();
    };
    mark();
    return [found, search];
}

/**
 * The line that tells of the frame under the pointer or in focus.
 * @param {Flame} flame
 */
function drawFrameStatus({links, graph}) {
    const hint = "Click a frame to zoom and see its loops. Arrow keys move; Escape zooms out.";
    const status = element("p", {class: "status"}, hint);
    for (const [frame, link] of links) {
        link.onmouseenter = link.onfocus = () =>
            status.replaceChildren(element("b", {}, frameFacts(frame)), "   ", frameName(frame));
    }
    graph.onmouseleave = () => status.replaceChildren(hint);
    return status;
}

/** @param {Flame} flame */
function followKeys({root, links}) {
    for (const [frame, link] of links) {
        link.onkeydown = (event) => {
            if (event.key === "Escape") links.get(root)?.click();
            if (!event.key.startsWith("Arrow") || event.altKey) return;
            event.preventDefault();
            links.get(neighbourOf(frame, event.key, [...links.keys()]) ?? frame)?.focus();
        };
    }
}

/** @param {URLSearchParams} details */
function drawFlames(details) {
    const frames = growFrames();
    const zoomed = frames[Number(details.get("zoom"))] ?? frames[0];
    const visible = visibleFrames(zoomed);
    const links = new Map(visible.map((frame) => [frame, drawFrame(frame, zoomed)]));
    const style = variables({levels: 1 + (visible.at(-1)?.depth ?? 0)});
    const graph = element("div", {class: "flames", style}, [...links.values()]);
    const flame = {root: frames[0], zoomed, links, graph};
    followKeys(flame);
    return [
        element("div", {class: "toolbar"}, drawFrameStatus(flame),
            drawFrameSearch(flame, details.get("find") ?? "")),
        element("div", {class: "card flame-card", id: "flame-card"}, graph),
        zoomed.parent ? drawFrameDetails(zoomed) : drawFlameLegend()
    ];
}
