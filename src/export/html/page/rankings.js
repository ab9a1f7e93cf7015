// The tables that follow the timeline's selection: functions, loops and waits.

/** @param {string} title @param {string} kind @returns {Column} */
function column(title, kind, need = 0) {
    return {title, field: "", kind, need};
}

/** @param {number} weight @param {Costs} costs @returns {Cell} */
function shareCell(weight, costs) {
    const share = weight / (costs.weight || 1);
    return {text: percent(share), share};
}

/** @param {number} count @returns {Cell} */
function countCell(count) {
    return {text: count.toLocaleString("en")};
}

/** @param {Routine} routine @returns {Cell} */
function routineCell({label, name, kind}) {
    return {text: label, full: name, kind};
}

/** @param {Costs} costs @returns {Table} */
function functionTable(costs) {
    if (profile.functions && costs.isWhole) return profile.functions;
    const sums = routineCosts(costs);
    const ranked = routines.filter(({id, functionId}) => functionId >= 0 &&
            sums[id].total + sums[id].self > 0 &&
            sums[id].self >= profile.leastShare * costs.weight);
    ranked.sort((a, b) => sums[b.id].self - sums[a.id].self ||
            sums[b.id].total - sums[a.id].total || a.functionId - b.functionId);
    const rows = ranked.map((routine) => {
        const {samples, self, total} = sums[routine.id];
        const cells = [
            shareCell(self, costs), ...profile.hasStacks ? [shareCell(total, costs)] : [],
            countCell(samples), routineCell(routine), {text: routine.object}
        ];
        return {function: routine.functionId, depth: 0, cells};
    });
    const rest = 1 - sum(ranked.map(({id}) => sums[id].self)) / costs.weight;
    const columns = [
        column("Self", "share"), ...profile.hasStacks ? [column("Total", "share")] : [],
        column("Samples", "number", 2), column("Function", "symbol"), column("Object", "text", 2)
    ];
    return {columns, rows, footer: rest > 1e-9 ? `⋯ and others with ${percent(rest)}` : ""};
}

/**
 * What was measured of a loop is of the whole recording, so a selection has only its cost.
 * @param {Costs} costs @returns {Table}
 */
function loopTable(costs) {
    const table = profile.loops;
    if (costs.isWhole || table.rows.length === 0) return table;
    const kept = table.columns.map(
        ({kind, field}) => kind === "text" || kind === "symbol" || field === "instructions");
    /** @typedef {{row?: TableRow, weight: number, samples: number, inner: Nest[]}} Nest */
    /** @type {Nest[]} */
    const path = [{weight: 0, samples: 0, inner: []}];
    const nests = table.rows.map((row) => {
        path[row.depth + 1] = {row, weight: 0, samples: 0, inner: []};
        path[row.depth].inner.push(path[row.depth + 1]);
        return path.slice(1, row.depth + 2);
    });
    for (const {id, frame} of calls) {
        for (const nest of nests[frame.loopRow] ?? []) {
            nest.weight += costs.self[id];
            nest.samples += costs.selfSamples[id];
        }
    }
    /** @param {Nest} nest @returns {TableRow[]} */
    const rowsOf = ({row, weight, samples, inner}) => {
        const below = inner.filter((nest) => nest.weight > 0)
                          .sort((a, b) => b.weight - a.weight)
                          .flatMap(rowsOf);
        if (!row) return below;
        const words = row.cells.filter((_, index) => kept[index]);
        return [
            {...row, cells: [shareCell(weight, costs), countCell(samples), ...words]}, ...below
        ];
    };
    const rows = rowsOf(path[0]);
    const columns = [
        column("Share", "share"), column("Samples", "number", 2),
        ...table.columns.filter((_, index) => kept[index])
    ];
    return {columns, rows, footer: rows.length ? "" : "No hot loop ran in the selection."};
}

/**
 * By what was waited for, and by the program's own function that waited.
 * @param {Costs} costs @returns {Table}
 */
function waitTable(costs) {
    /** @type {Map<string, {wait: Call, weight: number}>} */
    const groups = new Map();
    for (const wait of calls.filter((call) => isWait(call) && costs.self[call.id] > 0)) {
        const key =
            [wait, wait.owner, wait.owner?.caller?.owner].map((call) => call?.frame.routine.id);
        const group = entry(groups, key.join(), () => ({wait, weight: 0}));
        group.weight += costs.self[wait.id];
        if (costs.self[wait.id] > costs.self[group.wait.id]) group.wait = wait;
    }
    const rows = [...groups.values()].sort((a, b) => b.weight - a.weight).map(({wait, weight}) => {
        const [own, outer] = [wait.owner, wait.owner?.caller?.owner].map(
            (call) => ({text: call?.frame.routine.label ?? "", full: call?.frame.routine.name}));
        const cells = [
            shareCell(weight, costs), {text: (weight / 1e9).toFixed(3)},
            {text: wait.frame.routine.label}, own, outer
        ];
        return {depth: 0, href: wait.owner && codePlace(wait.owner.frame), cells};
    });
    const columns = [
        column("Share", "share", 2), column("Seconds", "number"), column("Wait", "text"),
        column("In", "symbol"), column("Under", "symbol", 2)
    ];
    return {columns, rows, footer: rows.length ? "" : "No thread waited in the selection."};
}

/** @param {Costs} costs */
function wholeOf(costs) {
    const {event, isTime} = profile.measures[costs.measure];
    const amount = isTime ? duration(costs.weight) : counted(costs.weight, "event");
    return `Shares of ${amount} of ${event}${costs.isWhole ? "" : " in the selection"}${
        costs.isEstimated && !costs.isWhole ? ", estimated from a sample of its stacks" : ""}`;
}

const RANKINGS = {
    loop: {tableOf: loopTable, measure: 0},
    function: {tableOf: functionTable, measure: 0},
    wait: {tableOf: waitTable, measure: WAITS}
};

/** @param {keyof RANKINGS} noun */
function drawRanking(noun) {
    const costs = costsOf(selected(), RANKINGS[noun].measure);
    return drawWholeTable(RANKINGS[noun].tableOf(costs), noun, wholeOf(costs));
}
