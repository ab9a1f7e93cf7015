// The screens that are made of tables and notes.

const OVERVIEW_ROWS = 8;

/** @param {Column} column */
function columnClass({kind, need}) {
    return `${kind} need-${need}`;
}

/** @param {Table} table @param {TableRow} row */
function drawTableRow(table, row) {
    const linked = table.columns.findIndex((column) => column.kind === "symbol");
    const href = listingPlace(row.function, {loop: row.loop});
    const cells = row.cells.map(({text, full, share}, index) => {
        const style = index === linked && variables({depth: row.depth});
        return element("td", {class: columnClass(table.columns[index]), title: full, style},
            index === 0 && share !== undefined &&
                element("span", {class: "bar", style: variables({share})}),
            index === linked && href ? element("a", {href}, text) : text);
    });
    return element("tr", {}, cells);
}

/** @param {Table} table @param {TableRow[]} rows Those to show. */
function drawTable(table, rows = table.rows) {
    const titles =
        table.columns.map((column) => element("th", {class: columnClass(column)}, column.title));
    const head = element("thead", {}, element("tr", {}, titles));
    const body = element("tbody", {}, rows.map((row) => drawTableRow(table, row)));
    return [
        rows.length > 0 && element("div", {class: "card"}, element("table", {}, head, body)),
        rows.length === table.rows.length && table.footer && aside(table.footer)
    ];
}

/** @param {Table} table */
function drawCodeTable(table) {
    const hint = "Only the hottest code has a listing here; `hotloop annotate` lists any.";
    return [...drawTable(table), table.rows.some((row) => !listingOf(row.function)) && aside(hint)];
}

/** @param {Table} table @param {string} screen */
function drawTopOf(table, screen) {
    const more = aside(element("a", {href: place(screen)}, `More ${screen}`));
    return section(`Hottest ${screen}`, drawTable(table, table.rows.slice(0, OVERVIEW_ROWS)),
        table.rows.length > OVERVIEW_ROWS && more);
}

/** @param {Note[]} notes */
function drawNotes(notes) {
    const items = notes.map(
        ({message, samples}) => element("li", {}, message,
            samples > 0 && element("span", {class: "faint"}, ` (${counted(samples, "sample")})`)));
    const rest = profile.notes.length - notes.length;
    const more =
        rest > 0 && aside(element("a", {href: place("recording")}, counted(rest, "more note")));
    return notes.length > 0 && section("Notes", element("ul", {class: "notes"}, items), more);
}

function drawOverview() {
    return [
        drawTopOf(profile.loops, "loops"),
        profile.functions.rows.length > 0 && drawTopOf(profile.functions, "functions"),
        drawNotes(profile.chiefNotes)
    ];
}

/** @param {Table} table @param {TableRow} row */
function drawForm(table, row) {
    const form = element("dl", {class: "card"});
    row.cells.forEach(({text}, index) => {
        if (text)
            form.append(element("dt", {}, table.columns[index].title), element("dd", {}, text));
    });
    return form;
}

function drawRecording() {
    const forms = profile.inputs.rows.map((row) => drawForm(profile.inputs, row));
    return [
        section("Recording", forms), section("Events", drawTable(profile.events)),
        section("Objects", drawTable(profile.objects)), drawNotes(profile.notes)
    ];
}
