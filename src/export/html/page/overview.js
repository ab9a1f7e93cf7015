// The first screen, the screen about the recording, and the notes.

const OVERVIEW_ROWS = 6;
const LEAST_WARNED_SHARE = 0.05;
const SAMPLES = sum(profile.measures[0].stacks.filter((_, index) => index % 3 === 1));

/** @param {Note} note */
function drawNote({code, message, samples}) {
    const all = code === "lost-samples" ? SAMPLES + samples : SAMPLES;
    const share = samples <= all ? `, ${percent(samples / all, 0)}` : "";
    const amount = counted(samples, "sample") + share;
    return element(
        "li", {}, message, samples > 0 && element("span", {class: "faint"}, ` (${amount})`));
}

/**
 * What a reader must know before believing any screen. The weightiest note is always in view. Those
 * on little of the cost are left to the screen about the recording.
 */
function drawWarnings() {
    const grave = profile.chiefNotes.filter(
        ({samples}) => samples === 0 || samples >= LEAST_WARNED_SHARE * SAMPLES);
    const [first, ...others] = grave.sort((a, b) => b.samples - a.samples).map(drawNote);
    const more = others.length > 0 &&
        element("details", {}, element("summary", {}, counted(others.length, "more note")),
            element("ul", {}, others));
    return [
        profile.filter &&
            element("p", {class: "filter"}, element("b", {}, "Filtered: "),
                `this page has only ${profile.filter}.`),
        first && element("div", {class: "warnings"}, element("ul", {}, first), more)
    ];
}

/** @param {Episode} episode */
function drawEpisode(episode) {
    const {call, measure, weight} = episode;
    const href = place("overview", detailsOf(episode));
    const name = element("code", {}, (call.owner ?? call).frame.routine.label);
    const amount = profile.measures[measure].isTime && duration(weight);
    const cause = causeOf(profile.spots[call.spot]);
    const wait = isWait(call) && call.owner && call.frame.routine.label;
    const deed = !isWait(call) ? [" ran ", name] : call.owner ? [" waited in ", name] : " waited";
    const link = element("a", {href, "aria-current": isSelected(episode) && "true"},
        swatch(bandOf(isWait(call) ? call : call.owner ?? call)),
        element("b", {}, timesOf(episode)),
        element("span", {}, namesOfTracks(episode.tracks), deed),
        element("span", {class: "faint"}, [amount, cause ?? wait].filter(Boolean).join(" · ")));
    return element("li", {}, link);
}

/** @param {keyof RANKINGS} noun @param {string} title */
function drawTopOf(noun, title) {
    const costs = costsOf(selected(), RANKINGS[noun].measure);
    const table = RANKINGS[noun].tableOf(costs);
    const more = element("a", {href: place(`${noun}s`)}, `All ${noun}s`);
    return element("section", {id: `top-${noun}s`},
        element("div", {class: "caption"}, element("h2", {}, title),
            element("span", {}, wholeOf(costs)), table.rows.length > OVERVIEW_ROWS && more),
        drawTable(table, table.rows.slice(0, OVERVIEW_ROWS)));
}

function drawOverview() {
    const unusual = episodes().length > 0 &&
        section("Stands out in time",
            element("ul", {class: "card episodes"}, episodes().map(drawEpisode)));
    return [
        element("div", {class: "opening"}, drawChiefFindings(), unusual),
        ...(onlyWaited() ?
                [] :
                [drawTopOf("loop", "Hottest loops"), drawTopOf("function", "Hottest functions")]),
        WAITS >= 0 && drawTopOf("wait", "Longest waits")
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
        section(
            "Objects", drawWholeTable(profile.objects, "object", wholeOf(costsOf(EVERYTHING, 0)))),
        profile.notes.length > 0 &&
            section("Notes", element("ul", {class: "notes"}, profile.notes.map(drawNote)))
    ];
}
