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
 * @param {{rowOf: number[]}} view @param {number} wanted
 */
function rowOfInstruction({rowOf}, wanted) {
    let row = -1;
    for (let at = 0; rowOf[at] <= wanted; at += 2) row = rowOf[at + 1];
    return row;
}

/** @param {View} view */
function hottestRow(view) {
    const shares = view.rows.map((row) => row.share);
    return shares.indexOf(shares.reduce((a, b) => Math.max(a, b), 0));
}

/**
 * The row that the URL names, or -1.
 * @param {Listing} listing @param {View} view
 */
function chosenRow(listing, view) {
    const [row, instruction, loop] =
        ["row", "instruction", "loop"].map((key) => details().get(key));
    if (row) return view.rows[Number(row)] ? Number(row) : -1;
    const named = listing.loops.find(({number}) => number === loop);
    return rowOfInstruction(view, instruction ? Number(instruction) : named?.costliest ?? -1);
}

/**
 * Another place in the same listing.
 * @param {Attributes} more
 */
function inListing(more) {
    return amended({row: undefined, instruction: undefined, loop: undefined, ...more});
}

/** @param {Listing} listing @param {number} id */
function loopPlace(listing, id) {
    const loop = listing.loops.find((other) => other.id === id);
    return loop && inListing({loop: loop.number});
}

/**
 * Where a row's text leads: to a callee, a branch's target, a loop's graph or the inside of a fold.
 * @param {Listing} listing @param {Row} row
 */
function rowLink(listing, {kind, instruction, loop, targetRow, callee}) {
    if (callee >= 0 && listingOf(callee)) return place("code", {function: callee});
    if (targetRow >= 0) return inListing({row: targetRow});
    if (kind === "loop") return loopPlace(listing, loop);
    return kind === "fold" && instruction >= 0 &&
        listing.views.some((view) => view.name === "unfolded") &&
        inListing({view: "unfolded", instruction});
}

/** @param {Listing} listing @param {View} view */
function drawRows(listing, view) {
    const rows = view.rows.map((row) => {
        const {kind, costs, content, share} = row;
        const href = rowLink(listing, row);
        const style = share > 0 && variables({heat: heatOf(share)});
        const brief = share > 0 && (100 * share).toFixed(1);
        return element("div", {class: `row is-${kind}`, style},
            element("span", {class: "costs", "data-share": brief}, drawLine(costs)),
            element(href ? "a" : "span", {class: "content", href, tabindex: href && -1},
                drawLine(content)));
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
 * The loop that the URL names, or else the innermost hot one around an instruction.
 * @param {Listing} listing @param {number} instruction
 */
function loopToShow({loops, views: [code]}, instruction) {
    const named = loops.find(({number}) => number === details().get("loop"));
    const row = code.rows[rowOfInstruction(code, instruction)];
    const inner = row && loops.find(({id}) => id === unpackRow(row).loop);
    return named ??
        loops.filter(({number, graph}) => graph && `${inner?.number}.`.startsWith(`${number}.`))
            .at(-1);
}

/** @param {Listing} listing @param {number} instruction */
function drawFlow(listing, instruction) {
    const shown = loopToShow(listing, instruction);
    const others = listing.loops.filter((loop) => loop.graph && loop !== shown);
    const hot =
        listing.loops.filter((loop) => loop.graph)
            .map((loop) => choice(loop.number, inListing({loop: loop.number}), loop === shown));
    oneTabStop(hot);
    const loopChoices = others.length > 0 && choices("Loop", hot);
    if (!shown) return [element("h2", {}, "Hot loops"), loopChoices, aside("This row is in none.")];
    const hrefOf = (/** @type {Block} */ block) => loopPlace(listing, block.loop) ??
        inListing({loop: shown.number, instruction: block.costliest});
    const leftOut = shown.graph?.leftOut ?? 0;
    return [
        element("h2", {}, `Flow of loop ${shown.number}`), loopChoices,
        leftOut > 0 && aside(`Without ${counted(leftOut, "other block")}.`),
        shown.graph ? drawGraph(shown.graph, hrefOf) : aside("It costs too little to be drawn.")
    ];
}

/**
 * Says what the figures are shares of, since those of tables are of everything.
 * @param {Listing} listing
 */
function drawScope(listing) {
    const {samples, self} = figuresOf(routineOfFunction.get(listing.leader), 0);
    const others =
        profile.listings.filter((its) => its.leader === listing.leader && its !== listing)
            .map((other) => element(
                     "a", {href: place("code", {function: other.function})}, percent(other.share)));
    const whole = listing.total > listing.share ?
        `${percent(listing.share)}, or in the last column of the ${
            percent(listing.total)} with its callees` :
        percent(listing.share);
    return element("p", {class: "aside scope"}, `Figures below are shares of this code's ${whole}`,
        isWhole(selected()) ? "." : ", over all threads and times and not only the selection.",
        samples > listing.samples &&
            ` Tables add its other compilations or parts, which makes ${
                percent(self / costsOf(EVERYTHING, 0).weight)}.`,
        others.flatMap((link, index) => [index ? ", " : " The others: ", link]));
}

/** @param {number} functionId */
function drawMissingListing(functionId) {
    const routine = routineOfFunction.get(functionId);
    if (!routine) return [aside("This page has no listing of that function.")];
    const reason = {
        bare: "its instructions could not be read, which leaves only a long list of addresses",
        long: "the listing is too long for a page",
        room: "hotter functions took all the room"
    }[profile.unlisted[functionId]] ??
        "little of the whole recording is its own cost";
    return [
        heading(routine.name, aside(routine.object), drawWaysFrom(routine)),
        element("p", {class: "reason"}, `This page has no listing of it, because ${reason}.`),
        aside(
            "With the recording, ", element("code", {}, "hotloop annotate"), " lists any function.")
    ];
}

/**
 * A click or an arrow key picks a row, and Enter follows its link.
 * @param {HTMLElement} code @param {HTMLElement[]} rows @param {() => void} showChoice
 */
function followPicks(code, rows, showChoice) {
    const pick = (/** @type {number} */ row) => {
        remember({row, instruction: undefined, loop: undefined});
        showChoice();
    };
    code.onclick = ({target}) => {
        const row = target instanceof Element && !target.closest("a") && target.closest(".row");
        if (row instanceof HTMLElement) pick(rows.indexOf(row));
    };
    code.onkeydown = (event) => {
        const present = rows.findIndex((row) => row.id === "centre");
        if (event.key === "Enter") rows[present].querySelector("a")?.click();
        const next = indexAfterKey(event, present, rows.length);
        if (next < 0) return;
        pick(next);
        rows[next].scrollIntoView({block: "nearest"});
    };
}

function drawListing() {
    const functionId = Number(details().get("function") ?? -1);
    const listing = listingOf(functionId);
    if (!listing) return drawMissingListing(functionId);
    const packed =
        listing.views.find(({name}) => name === details().get("view")) ?? listing.views[0];
    const view = {...packed, rows: packed.rows.map(unpackRow)};
    const rows = drawRows(listing, view);
    const code = drawCode(view, rows);
    const top = element("div", {});
    const flow = element("aside", {class: "card flow", id: "flow"});
    const whereabouts = element("p", {class: "whereabouts"}, drawLine(listing.whereabouts));
    const names = VIEW_ORDER.filter((name) => listing.views.some((own) => own.name === name));

    const showChoice = () => {
        const chosen = chosenRow(listing, view);
        const centre = chosen < 0 ? hottestRow(view) : chosen;
        code.querySelector("#centre")?.removeAttribute("id");
        code.querySelector(".chosen")?.classList.remove("chosen");
        rows[centre].id = "centre";
        rows[centre].classList.add("chosen");
        const instruction = Number(details().get("instruction") ?? view.rows[centre].instruction);
        const views =
            names.map((name) => choice(name, amended({view: name, row: undefined, instruction}),
                          name === view.name));
        refill(top, heading(listing.name, whereabouts, views.length > 1 ? views : []));
        refill(flow, drawFlow(listing, instruction));
    };
    showChoice();
    followPicks(code, rows, showChoice);
    const hasFlow = listing.loops.some((loop) => loop.graph) || details().has("loop");
    const notes = listing.notes.length > 0 &&
        element("ul", {class: "warnings"},
            listing.notes.map(({message}) => element("li", {}, message)));
    return [
        top, drawScope(listing), notes, element("div", {class: "beside"}, code, hasFlow && flow)
    ];
}
