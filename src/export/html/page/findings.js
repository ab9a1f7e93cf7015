// The findings of `why`, ranked by what their code cost in the selection.

const CHIEF_FINDINGS = 2;
const LEAST_CHIEF_SHARE = 0.02;
const NOTES_ON_FINDINGS = ["no-registers", "no-operands"];

/** @typedef {{spot: Spot, weight: number, costs: Costs}} RankedSpot */

/**
 * What ran comes before what waited, which is more often an effect, unless the selection is an
 * episode of waiting.
 * @returns {RankedSpot[]}
 */
function rankSpots() {
    const first = episodes().find(isSelected)?.measure ?? 0;
    const others = [...profile.measures.keys()].filter((measure) => measure !== first);
    return [first, ...others].flatMap((measure) => {
        const costs = costsOf(selected(), measure);
        const ranked = profile.spots.map((spot) => ({spot, weight: 0, costs}));
        for (const {id, spot} of calls) {
            if (spot >= 0) ranked[spot].weight += costs.self[id];
        }
        return ranked.filter(({weight}) => weight > 0).sort((a, b) => b.weight - a.weight);
    });
}

/** @param {Spot | undefined} spot */
function causeOf(spot) {
    return spot?.paragraphs.find(({kind}) => PARAGRAPHS[kind] === "finding")?.lead;
}

/** @param {Spot} spot @param {Paragraph} paragraph */
function drawParagraph(spot, {kind, lead, text, position, instruction}) {
    const href = place("code",
        {function: spot.function, loop: spot.loop, instruction: instruction >= 0 && instruction});
    const file = spot.paragraphs[0].position.replace(/\d+$/, "");
    switch (PARAGRAPHS[kind]) {
        case "spot":
            return element("h3", {}, element("a", {href}, element("code", {}, lead)),
                element("span", {class: "source"}, position),
                element("span", {class: "faint"}, text));
        case "source":
            return element("a", {class: "quote", href},
                element("span", {class: "faint"},
                    file && position.startsWith(file) ? position.slice(file.length) : position),
                element("code", {}, text), lead && element("span", {class: "note"}, lead));
        case "measured":
            return element("p", {class: "faint"}, `${lead}. ${text}`);
        default:
            return element("p", {class: PARAGRAPHS[kind]}, element("b", {}, `${lead}: `), text);
    }
}

/** @param {RankedSpot} ranked */
function drawSpot({spot, weight, costs}) {
    const {isTime, event} = profile.measures[costs.measure];
    const share = `${percent(weight / costs.weight, 0)} of ${event}`;
    const amount = element("div", {class: "amount"},
        element("b", {}, costs.isEstimated && "~",
            isTime ? duration(weight) : percent(weight / costs.weight, 1)),
        element("span", {class: "faint"}, isTime ? share : `of ${event}`));
    return element("article", {class: "spot"}, amount,
        element("div", {}, spot.paragraphs.map((paragraph) => drawParagraph(spot, paragraph))));
}

/** @param {RankedSpot[]} ranked @param {Child} more */
function drawSpots(ranked, more) {
    const isNarrowed = !isWhole(selected());
    const none = aside(`No code that was analysed is hot${isNarrowed ? " in the selection" : ""}.`);
    const scope =
        isNarrowed && "Costs are the selection's; the evidence is from the whole recording";
    return element("section", {id: "findings"},
        element("div", {class: "caption"}, element("h2", {}, "Findings"),
            element("span", {}, scope), more),
        ranked.length > 0 ? element("div", {class: "card"}, ranked.map(drawSpot)) : none,
        profile.notes.filter(({code}) => NOTES_ON_FINDINGS.includes(code))
            .map(({message}) => aside(`Note: ${message}.`)));
}

/** The costliest, and the next that have a cause. A wait must also count beside the running. */
function drawChiefFindings() {
    const all = rankSpots();
    const running = profile.measures[0].isTime ? costsOf(selected(), 0).weight : 0;
    const hot = all.filter(
        ({weight, costs}) => weight >= LEAST_CHIEF_SHARE * Math.max(costs.weight, running));
    const chief =
        hot.filter((ranked, index) => index === 0 || causeOf(ranked.spot)).slice(0, CHIEF_FINDINGS);
    return drawSpots(chief,
        all.length > chief.length && element("a", {href: place("findings")}, "All findings"));
}

function drawFindings() {
    return [drawSpots(rankSpots(), false)];
}
