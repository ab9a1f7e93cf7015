// What stands beside the flame graph: the zoomed frame's links and loops, and a search's matches.

const MOST_LISTED = 100;

/**
 * The graph of a routine's callers or callees, over all its calls.
 * @param {Routine} routine @param {boolean} isInverted
 */
function focusPlace({id}, isInverted) {
    const [waiting, find] = ["waiting", "find"].map((key) => details().get(key) ?? undefined);
    return place("flames", {focus: id, inverted: isInverted && 1, waiting, find});
}

/** @param {Routine} routine */
function drawWaysFrom(routine) {
    return profile.hasStacks ?
        [
            choice("callers", focusPlace(routine, true), false),
            choice("callees", focusPlace(routine, false), false)
        ] :
        [];
}

/**
 * @param {string} title
 * @param {{share: number, text: string, href: string, code?: string}[]} items
 */
function drawShares(title, items) {
    const links = items.slice(0, MOST_LISTED).map(({text,
        href}) => element("a", {href, class: "name"}, text));
    const listings =
        items.slice(0, MOST_LISTED).map(({code}) => code && element("a", {href: code}, "Listing"));
    oneTabStop(links);
    oneTabStop(listings.flatMap((link) => link || []));
    const rows = links.map(
        (link, index) => element("li", {},
            element("span", {class: "faint"}, percent(items[index].share)), link, listings[index]));
    return items.length > 0 &&
        element("div", {class: "shares"}, element("h3", {}, title), element("ul", {}, rows),
            items.length > MOST_LISTED &&
                aside(`⋯ and ${(items.length - MOST_LISTED).toLocaleString("en")} more`));
}

/**
 * Where to go on from the zoomed frame.
 * @param {Flame} flame
 */
function drawFrameDetails(flame) {
    const {zoomed, costs} = flame;
    const count = Number(details().get("small"));
    const small = (count > 0 ? childrenOf(flame, zoomed).slice(-count) : []).map((node) => ({
        share: node.weight / costs.weight,
        text: node.routine.label,
        href: zoomPlace(node)
    }));
    const block = drawShares("Too narrow to draw", small);
    if (zoomed.isHeading) return [block];
    const frame = chiefFrame(zoomed);
    const loops =
        (costs.measure === 0 ? loopTable(costs).rows : [])
            .filter((row) => listingOf(row.function ?? -1)?.leader === frame.host.functionId)
            .map(({cells, loop, function: functionId}) => ({
                share: cells[0].share ?? 0,
                text: `loop ${loop}`,
                href: place("code", {function: functionId, loop})
            }));
    const hasCode = !["waiting", "other"].includes(KINDS[frame.routine.kind]);
    return [
        element("div", {class: "details"},
            heading(nodeName(zoomed), aside(factsOf(flame, [zoomed])),
                [
                    hasCode && choice("listing", codePlace(frame), false),
                    ...drawWaysFrom(zoomed.routine)
                ])),
        block, drawShares(`Loops of ${frame.host.label}, from all its callers`, loops)
    ];
}

/** @param {Flame} flame @param {ReturnType<typeof searchCalls>} result */
function drawMatches({costs}, {matches, sums}) {
    /** @type {Map<Routine, Call>} */
    const chief = new Map();
    for (const call of calls.filter(({frame}) => matches.has(frame.routine))) {
        if (costs.total[call.id] >= costs.total[(chief.get(call.frame.routine) ?? call).id])
            chief.set(call.frame.routine, call);
    }
    return drawShares("Matches, each from all its callers", [...matches].map((routine) => {
        const frame = chief.get(routine)?.frame;
        return {
            share: sums[routine.id].total / costs.weight,
            text: routine.label,
            href: focusPlace(routine, profile.hasStacks),
            code: frame ? codePlace(frame) : place("code", {function: routine.functionId})
        };
    }));
}

/**
 * The search box and its result. It marks the frames, and the blocks that hide a match.
 * @param {Flame} flame @param {HTMLElement} graph @param {HTMLElement} panel
 */
function drawFrameSearch(flame, graph, panel) {
    const found = element("output", {class: "faint"});
    const search = searchBox("Find a function", (wanted) => {
        const result = wanted.trim() ? searchCalls(flame, wanted) : undefined;
        const share = percent((result?.weight ?? 0) / (flame.costs.weight || 1));
        found.value = result ? `${result.isExact ? "" : "about "}${share} matched` : "";
        graph.classList.toggle("searched", result !== undefined);
        const hidesMatch = (/** @type {FlameNode} */ {strands}) =>
            strands.some(({call}) => result?.leadsToMatch[call.id]);
        for (const [{node, small}, button] of flame.boxes)
            button.classList.toggle("match",
                Boolean(small ? small.some(hidesMatch) : result?.matches.has(node.routine)));
        refill(panel, drawFrameDetails(flame), result && drawMatches(flame, result));
    });
    return element("span", {class: "search"}, found, search);
}
