// The screens that are made of tables and notes.

const OVERVIEW_ROWS = 8;
const NOTES_OF_A_CODE = 3;

/** @param {Table} table @param {TableRow} row */
function drawTableRow(table, row) {
    const linked = table.columns.findIndex((column) => column.kind === "symbol");
    const href = listingOf(row.function) && place("code", {function: row.function, loop: row.loop});
    return element("tr", {}, row.cells.map((cell, index) => {
        const column = table.columns[index];
        const bar = index === 0 && cell.share !== undefined &&
            element("span", {class: "bar", style: `--share:${cell.share}`});
        const text = index === linked && href ? element("a", {href}, cell.text) : cell.text;
        return element("td", {
            class: `${column.kind} need-${column.need}${index === linked ? " subject" : ""}`,
            style: index === linked && `--depth:${row.depth}`,
            title: cell.full
        },
                       bar, text);
    }));
}

/** @param {Table} table @param {TableRow[]} rows Those to show. */
function drawTable(table, rows = table.rows) {
    const titles = table.columns.map(
        (column) => element("th", {scope: "col", class: `${column.kind} need-${column.need}`},
                            column.title));
    return [
        rows.length > 0 &&
            element("div", {class: "card"},
                    element("table", {}, element("thead", {}, element("tr", {}, titles)),
                            element("tbody", {}, rows.map((row) => drawTableRow(table, row))))),
        rows.length === table.rows.length && table.footer && aside(table.footer)
    ];
}

/** @param {Table} table @param {string} screen @param {string} noun */
function drawTopOf(table, screen, noun) {
    const more = table.rows.length - OVERVIEW_ROWS;
    return section(
        `Hottest ${noun}s`, drawTable(table, table.rows.slice(0, OVERVIEW_ROWS)),
        more > 0 && aside(element("a", {href: place(screen)}, counted(more, `more ${noun}`))));
}

/** @param {Note[]} notes */
function drawNotes(notes) {
    const rest = profile.notes.length - notes.length;
    return notes.length > 0 &&
        section("Notes",
                element("ul", {class: "notes"},
                        notes.map((note) => element(
                                      "li", {}, note.message,
                                      note.samples > 0 &&
                                          element("span", {class: "faint"},
                                                  ` (${counted(note.samples, "sample")})`)))),
                rest > 0 &&
                    aside(element("a", {href: place("recording")}, counted(rest, "more note"))));
}

function drawOverview() {
    /** @type {Map<string, number>} */
    const seen = new Map();
    const notes = profile.notes.filter((note) => {
        const before = seen.get(note.code) ?? 0;
        seen.set(note.code, before + 1);
        return before < NOTES_OF_A_CODE;
    });
    return [
        drawTopOf(profile.loops, "loops", "loop"),
        profile.functions.rows.length > 0 && drawTopOf(profile.functions, "functions", "function"),
        drawNotes(notes)
    ];
}

function drawRecording() {
    const forms = profile.inputs.rows.map((row) => element("dl", { class: "card" },
        row.cells.flatMap((cell, index) => cell.text ? [
            element("dt", {}, profile.inputs.columns[index].title), element("dd", {}, cell.text)
        ] : [])));
    return [
        section("Recording", forms), section("Events", drawTable(profile.events)),
        section("Objects", drawTable(profile.objects)), drawNotes(profile.notes)
    ];
}
