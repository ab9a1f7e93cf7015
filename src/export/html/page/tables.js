// Draws tables, and sorts and searches them.

const MOST_ROWS = 500;

/** @param {Column} column */
function columnClass({kind, need}) {
    return `${kind} need-${need}`;
}

/** @param {Table} table */
function nameColumn(table) {
    return table.columns.findIndex(({kind}) => kind === "symbol");
}

/** @param {Table} table @param {TableRow} row */
function drawTableRow(table, row) {
    const {function: functionId = -1, loop} = row;
    const href = row.href ?? (functionId >= 0 && place("code", {function: functionId, loop}));
    const isUnlisted = functionId >= 0 && !listingOf(functionId);
    const cells = row.cells.map(({text, full, share, kind}, index) => {
        const isName = index === nameColumn(table);
        const style = isName && variables({depth: row.depth});
        return element("td", {class: columnClass(table.columns[index]), title: full, style},
            index === 0 && share !== undefined &&
                element("span", {class: "bar", style: variables({share})}),
            kind !== undefined && swatch(KINDS[kind]),
            isName && href ? element("a", {href, class: isUnlisted && "faint"}, text) : text);
    });
    return element("tr", {}, cells);
}

/**
 * @param {Table} table @param {TableRow[]} rows Those to show.
 * @param {(column: Column) => Element} drawTitle
 */
function drawTable(table, rows = table.rows,
    drawTitle = (column) => element("th", {class: columnClass(column)}, column.title)) {
    const head = element("thead", {}, element("tr", {}, table.columns.map(drawTitle)));
    const body = element("tbody", {}, rows.map((row) => drawTableRow(table, row)));
    oneTabStop([...body.querySelectorAll("a")]);
    return [
        rows.length > 0 && element("div", {class: "card"}, element("table", {}, head, body)),
        rows.length === table.rows.length && table.footer && aside(table.footer)
    ];
}

/**
 * The rows of a tree, each named so that it can stand alone.
 * @param {Table} table @returns {TableRow[]}
 */
function flattened(table) {
    const column = nameColumn(table);
    let top = /** @type {Cell} */ ({text: ""});
    return table.rows.map((row) => {
        const own = row.cells[column];
        if (row.depth === 0) top = own;
        if (row.depth === 0) return row;
        const named = {text: `${top.text} ${own.text}`, full: top.full};
        return {...row, depth: 0, cells: row.cells.map((cell) => cell === own ? named : cell)};
    });
}

/**
 * Figures go from the greatest down, and words from A.
 * @param {Column} column @param {Cell} a @param {Cell} b
 */
function compareCells({kind}, a, b) {
    if (kind === "text" || kind === "symbol")
        return a.text.localeCompare(b.text, "en", {numeric: true});
    const [first, second] =
        [a, b].map(({share, text}) => share ?? (parseFloat(text.replace(/,/g, "")) || 0));
    return second - first;
}

/** @param {Column} column */
function drawSortingTitle(column) {
    const isSorted = details().get("sort") === column.title;
    const isReversed = isSorted && details().has("reverse");
    const ascends = isReversed !== (column.kind === "text" || column.kind === "symbol");
    const href = amended({sort: column.title, reverse: isSorted && !isReversed && 1});
    return element("th", {
        class: columnClass(column),
        "aria-sort": isSorted && (ascends ? "ascending" : "descending")
    },
        element("a", {href, id: `sort-${column.title}`}, column.title));
}

/** @param {Table} table @param {string} wanted */
function rowsToShow(table, wanted) {
    const sorted = table.columns.findIndex(({title}) => title === details().get("sort"));
    if (sorted < 0 && !wanted) return table.rows;
    const rows = flattened(table).filter(
        ({cells}) => cells.some(
            ({text, full, share}) => share === undefined && holds(full ?? text, wanted)));
    const sign = details().has("reverse") ? -1 : 1;
    return sorted < 0 ?
        rows :
        rows.sort(
            (a, b) => sign * compareCells(table.columns[sorted], a.cells[sorted], b.cells[sorted]));
}

/**
 * A table that can be sorted and searched. A screen has room in its URL for one.
 * @param {Table} table @param {string} noun What a row is. @param {string} about
 */
function drawWholeTable(table, noun, about) {
    const [found, body] = [element("output", {class: "faint"}), element("div", {})];
    const search = searchBox(`Find ${noun}s`, (wanted) => {
        const rows = rowsToShow(table, wanted);
        const rest = rows.length - MOST_ROWS;
        found.value = wanted && `${rows.length} found`;
        refill(body, drawTable(table, rows.slice(0, MOST_ROWS), drawSortingTitle),
            rest > 0 && aside(`⋯ and ${counted(rest, `more ${noun}`)}, which a search finds`));
    });
    const status = element("p", {class: "status"}, about);
    return [element("div", {class: "toolbar"}, status, found, search), body];
}
