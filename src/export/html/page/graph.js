// The flow graph of a loop. Its layers and their order are given; this turns them into pixels.

const BLOCK = {
    width: 148,
    height: 42,
    across: 14,
    down: 30,
    lane: 9,
    letters: 12,
    digits: 10
};

/**
 * The middle of the top of each slot.
 * @param {Graph} graph
 */
function placeSlots(graph) {
    /** @type {number[][]} */
    const layers = [];
    graph.slots.forEach(([layer, order], slot) => {
        layers[layer] ??= [];
        layers[layer][order] = BLOCK.across + (slot < graph.nodes.length ? BLOCK.width : 0);
    });
    const width = Math.max(...layers.map(sum));
    const pitch = BLOCK.height + BLOCK.down;
    const points = graph.slots.map(
        ([layer, order]) => [(width - sum(layers[layer]) + layers[layer][order]) / 2 +
                sum(layers[layer].slice(0, order)),
            BLOCK.down + layer * pitch]);
    return {points, width, height: BLOCK.down + layers.length * pitch};
}

/** @param {number} x @param {number} y */
function arrowheadDown(x, y) {
    return `M${x - 3.5} ${y - 5}L${x} ${y - 1}L${x + 3.5} ${y - 5}`;
}

/** @param {number[]} from @param {number[]} to @param {boolean} endsAtBlock */
function drawForwardEdge([fromX, fromY], [x, y], endsAtBlock) {
    const [start, end] = [fromY + BLOCK.height, y - 6];
    const middle = (start + end) / 2;
    const rest = endsAtBlock ? `V${y - 1}${arrowheadDown(x, y)}` : `V${y + BLOCK.height}`;
    return edge(`M${fromX} ${start}C${fromX} ${middle} ${x} ${middle} ${x} ${end}${rest}`);
}

/**
 * Round the right of the graph.
 * @param {number[]} from @param {number[]} to @param {number} laneX
 */
function drawBackEdge([fromX, fromY], [toX, y], laneX) {
    const [start, x] = [fromX, toX].map((middle) => middle + BLOCK.width / 3);
    const bottom = fromY + BLOCK.height;
    const [below, above] = [bottom + BLOCK.down / 3, y - BLOCK.down / 2];
    const corners =
        [[start, bottom], [start, below], [laneX, below], [laneX, above], [x, above], [x, y - 1]];
    return edge(roundedPath(corners) + arrowheadDown(x, y), true);
}

/** @param {Block} block @param {number[]} point @param {string} href */
function drawBlock(block, [x, y], href) {
    const [left, right] = [9, BLOCK.width - 9];
    const letters = block.title.startsWith("0x") ? BLOCK.digits : BLOCK.letters;
    const title = block.title.length > letters ? `…${block.title.slice(1 - letters)}` : block.title;
    const transform = `translate(${x - BLOCK.width / 2} ${y})`;
    return shape("a", {
        href,
        class: "block",
        id: `block-${block.costliest}`,
        transform,
        style: variables({heat: heatOf(block.share)})
    },
        shape("title", {}, block.title),
        shape("rect", {width: BLOCK.width, height: BLOCK.height, rx: block.loop < 0 ? 5 : 14}),
        shape("text", {x: left, y: 17}, title),
        shape(
            "text", {x: right, y: 17, class: "figure"}, block.share > 0 && percent(block.share, 1)),
        shape("text", {x: left, y: 33, class: "small"}, counted(block.count, "instruction")),
        block.exits > 0 && shape("text", {x: right, y: 33, class: "small figure"}, "exit"));
}

/** @param {Graph} graph @param {(block: Block) => string} hrefOf */
function drawGraph(graph, hrefOf) {
    const {points, width, height} = placeSlots(graph);
    const isBack = (/** @type {number[]} */[from, to]) => points[to][1] <= points[from][1];
    // Edges back to one block share a lane, and those to lower blocks get the inner lanes.
    const lanes = [...new Set(graph.edges.filter(isBack).map(([, to]) => to))].sort(
        (a, b) => points[b][1] - points[a][1]);
    const edges = graph.edges.map(([from, to]) => isBack([from, to]) ?
            drawBackEdge(points[from], points[to], width + BLOCK.lane * (0.5 + lanes.indexOf(to))) :
            drawForwardEdge(points[from], points[to], to < graph.nodes.length));
    const [x, y] = points[0];
    const whole = width + BLOCK.lane * (lanes.length + 1);
    return shape("svg", {class: "graph", width: whole, viewBox: `0 0 ${whole} ${height}`},
        edge(`M${x} 6V${y - 1}${arrowheadDown(x, y)}`), edges,
        graph.nodes.map((block, index) => drawBlock(block, points[index], hrefOf(block))));
}
