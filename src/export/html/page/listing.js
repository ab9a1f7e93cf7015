// A function's listing, with its arrows, beside the flow graph of one of its loops.

const ROW_HEIGHT = 20;
const LANE_WIDTH = 11;
const VIEW_ORDER = ["mixed", "assembly", "source", "lines", "unfolded"];

/** @param {number} id */
function drawLine(id) {
    return profile.lines[id].map(
        ([style, text]) => style ? element("span", {class: STYLES[style]}, text) : text);
}

/** @param {View} view */
function gutterWidth(view) {
    return LANE_WIDTH * (view.lanes + 1);
}

/** @param {View} view @param {Arrow} arrow */
function drawArrow(view, [lane, first, last, target, isLoop]) {
    const tip = gutterWidth(view) - 2;
    const x = gutterWidth(view) - LANE_WIDTH * (lane + 1.5);
    const middleOf = (/** @type {number} */ row) => ROW_HEIGHT * (row + 0.5);
    const [top, bottom, y] = [first, last, target].map(middleOf);
    let path = roundedPath([[tip, top], [x, top], [x, bottom], [tip, bottom]]);
    for (let row = first + 1; row < last; row++) {
        if (view.rows[row].targetRow === target) path += `M${x} ${middleOf(row)}H${tip}`;
    }
    return edge(`${path}M${tip - 4} ${y - 3.5}L${tip} ${y}L${tip - 4} ${y + 3.5}`, isLoop > 0);
}

/**
 * The row that shows or folds an instruction.
 * @param {View} view @param {number} wanted
 */
function rowOfInstruction(view, wanted) {
    let [best, nearest] = [-1, -1];
    view.rows.forEach(({kind, instruction}, index) => {
        const isBetter =
            instruction > nearest || (instruction === nearest && kind === "instruction");
        if (instruction >= 0 && instruction <= wanted && isBetter)
            [best, nearest] = [index, instruction];
    });
    return best;
}

/** @param {View} view */
function hottestRow(view) {
    const shares = view.rows.map((row) => row.share);
    return shares.indexOf(shares.reduce((a, b) => Math.max(a, b), 0));
}

/**
 * The row that a URL names, or -1.
 * @param {Listing} listing @param {View} view @param {URLSearchParams} details
 */
function chosenRow(listing, view, details) {
    if (details.has("row")) return Number(details.get("row"));
    if (details.has("instruction"))
        return rowOfInstruction(view, Number(details.get("instruction")));
    const wanted = listing.loops.findIndex((loop) => loop.number === details.get("loop"));
    if (wanted < 0) return -1;
    const title = view.rows.findIndex(({kind, loop}) => kind === "loop" && loop === wanted);
    return title >= 0 ? title : rowOfInstruction(view, listing.loops[wanted].header);
}

/**
 * Where a row's text leads: to a callee, a branch's target, a loop's graph or the inside of a fold.
 * @param {Listing} listing @param {Row} row @param {(details: Attributes) => string} here
 */
function rowLink(listing, {kind, instruction, loop, targetRow, callee}, here) {
    if (listingOf(callee)) return listingPlace(callee);
    if (targetRow >= 0) return here({row: targetRow});
    if (kind === "loop") return here({loop: listing.loops[loop].number});
    return kind === "fold" && instruction >= 0 &&
        listing.views.some((view) => view.name === "unfolded") &&
        here({view: "unfolded", instruction});
}

/** @param {Listing} listing @param {View} view @param {(details: Attributes) => string} here */
function drawRows(listing, view, here) {
    const rows = view.rows.map((row, index) => {
        const {kind, costs, content, share} = row;
        const href = rowLink(listing, row, here);
        const style = share > 0 && variables({heat: heatOf(share)});
        return element("div", {class: `row is-${kind}`, style},
            element("a", {class: "costs", href: here({row: index}), tabindex: -1}, drawLine(costs)),
            element(href ? "a" : "span", {class: "content", href}, drawLine(content)));
    });
    view.rows.forEach(({targetRow}, index) => {
        if (targetRow < 0) return;
        rows[index].onmouseenter = () => rows[targetRow].classList.add("target");
        rows[index].onmouseleave = () => rows[targetRow].classList.remove("target");
    });
    return rows;
}

/** @param {View} view @param {HTMLElement[]} rows */
function drawCode(view, rows) {
    const {costs} = view.rows[0];
    const costColumns = profile.lines[costs].map(([, text]) => text).join("").length;
    const [width, height] = [gutterWidth(view), ROW_HEIGHT * rows.length];
    const arrows = shape("svg", {class: "arrows", width, height, "aria-hidden": "true"},
        view.arrows.map((arrow) => drawArrow(view, arrow)));
    const style =
        variables({row: `${ROW_HEIGHT}px`, gutter: `${width}px`, costs: `${costColumns}ch`});
    const titles = drawLine(view.titles);
    return element("section",
        {class: "card listing", id: "listing", tabindex: 0, "aria-label": "Listing", style},
        titles.length > 0 && element("div", {class: "titles"}, titles),
        element("div", {class: "rows"}, rows, arrows));
}

/**
 * The graph of the loop that the URL names, or else of the one around a row.
 * @param {Listing} listing @param {Row} row @param {URLSearchParams} details
 * @param {(details: Attributes) => string} here
 */
function drawFlow(listing, {loop: around}, details, here) {
    const hot = listing.loops.filter((loop) => loop.graph);
    const named = hot.find((loop) => loop.number === details.get("loop"));
    const shown = named ?? hot.find((loop) => loop === listing.loops[around]) ?? hot.at(0);
    if (!shown?.graph) return undefined;
    const hrefOf = (/** @type {Block} */ block) => block.loop < 0 ?
        here({loop: shown.number, instruction: block.first}) :
        here({loop: listing.loops[block.loop].number});
    const others =
        hot.map((loop) => choice(loop.number, here({loop: loop.number}), loop === shown));
    const {leftOut} = shown.graph;
    return element("aside", {class: "card flow", id: "flow"},
        element("h2", {}, `Flow of loop ${shown.number}`),
        hot.length > 1 && choices("Loop", others),
        leftOut > 0 && aside(`Without ${counted(leftOut, "other block")}.`),
        drawGraph(shown.graph, hrefOf));
}

/** @param {URLSearchParams} details */
function drawListing(details) {
    const functionId = Number(details.get("function") ?? -1);
    const listing = listingOf(functionId);
    if (!listing) return [aside("This page has no listing of that function.")];
    const packed = listing.views.find(({name}) => name === details.get("view")) ?? listing.views[0];
    const view = {...packed, rows: packed.rows.map(unpackRow)};
    const here = (/** @type {Attributes} */ more) =>
        place("code", {function: functionId, view: details.get("view") ?? undefined, ...more});

    const rows = drawRows(listing, view, here);
    const chosen = chosenRow(listing, view, details);
    const centre = rows[chosen] ? chosen : hottestRow(view);
    rows[chosen]?.classList.add("chosen");
    rows[centre].id = "centre";
    const {instruction} = view.rows[centre];
    const kept = {
        loop: details.get("loop") ?? undefined,
        instruction: (details.has("row") || details.has("instruction")) && instruction
    };
    const views = VIEW_ORDER.filter((name) => listing.views.some((own) => own.name === name))
                      .map((name) => choice(name, here({view: name, ...kept}), name === view.name));
    const whereabouts = element("p", {class: "whereabouts"}, drawLine(listing.whereabouts));
    const flow = drawFlow(listing, view.rows[centre], details, here);
    return [
        heading(listing.name, whereabouts, views.length > 1 ? views : []),
        element("div", {class: "beside"}, drawCode(view, rows), flow)
    ];
}
