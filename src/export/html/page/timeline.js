// The timeline: a track for each busy thread, in which a drag selects threads and times.

/** @type {Record<string, {frame: string, title: string} | undefined>} */
const SPECIAL_WAITS = {
    lock: {frame: "[waiting: lock]", title: "Waiting for a lock"},
    queued: {frame: "[waiting for a CPU]", title: "Waiting for a CPU"}
};
const RUNNING_BANDS = ["own", "generated", "library", "kernel", "other"];
const BANDS = [...RUNNING_BANDS, "lock", "waiting", "queued"];

/** @param {Call} call */
function bandOf({frame: {routine}}) {
    const special =
        Object.keys(SPECIAL_WAITS).find((band) => SPECIAL_WAITS[band]?.frame === routine.label);
    return special ?? KINDS[routine.kind];
}

/**
 * When a slice begins, in seconds from the recording's start.
 * @param {number} slice
 */
function secondsAt(slice) {
    const {start, width} = profile.timeline;
    const decimals = Math.max(0, 9 - Math.floor(Math.log10(width)));
    return ((start + slice * width) / 1e9).toFixed(decimals);
}

/**
 * The same by the clock, to match a log.
 * @param {number} slice
 */
function dateAt(slice) {
    const {date, start, width} = profile.timeline;
    const text = new Date((date + start + slice * width) / 1e6).toISOString();
    return date ? `from ${text.replace("T", " ").replace("Z", " UTC")}` : "";
}

/** @param {{from: number, to: number}} choice */
function timesOf({from, to}) {
    return `${secondsAt(from)} to ${secondsAt(to)} s`;
}

/** @param {number[]} ids */
function namesOfTracks(ids) {
    if (ids.length === 0) return "All threads";
    const {tracks} = profile.timeline;
    const names = ids.slice(0, 3).map((id) => {
        const isShared = tracks.some(({name}, other) => other !== id && name === tracks[id].name);
        return tracks[id].name + (isShared ? ` (${trackNumber(tracks[id])})` : "");
    });
    return names.join(", ") +
        (ids.length > names.length ? ` and ${ids.length - names.length} more` : "");
}

/** @param {Track} track */
function trackNumber({tid, threads}) {
    return threads > 1 ? counted(threads, "thread") : tid >= 0 ? String(tid) : "";
}

/** For each track and band, the weight of each slice. */
function sumBands() {
    const {tracks, slices} = profile.timeline;
    const sums = tracks.map(() => new Map(BANDS.map((band) => [band, new Float64Array(slices)])));
    for (const {cells} of profile.measures) {
        for (const cell of cells) {
            eachStack(cell, 2, (call, _, weight) => {
                const band = sums[cell[0]].get(bandOf(call));
                if (band) band[cell[1]] += weight;
            });
        }
    }
    return sums;
}

/** @param {string} band */
function isBlocked(band) {
    return !RUNNING_BANDS.includes(band);
}

/**
 * The greatest sum of the running or of the waiting bands in any slice.
 * @param {Map<string, Float64Array>} bands @param {boolean} blocked
 */
function peakOf(bands, blocked) {
    const chosen = [...bands].filter(([band]) => isBlocked(band) === blocked);
    return Math.max(...Array.from({length: profile.timeline.slices},
        (_, slice) => sum(chosen.map(([, weights]) => weights[slice]))));
}

/**
 * Running rises from the bottom, and waiting hangs from the top.
 * @param {Map<string, Float64Array>} bands @param {number} fullRunning @param {number} fullWaiting
 */
function drawBands(bands, fullRunning, fullWaiting) {
    const {slices} = profile.timeline;
    const paths = [true, false].flatMap((blocked) => {
        const reached = new Float64Array(slices);
        const layers = [...bands].filter(
            ([band, weights]) => isBlocked(band) === blocked && weights.some(Boolean));
        return layers
            .map(([band, weights]) => {
                const steps = Array.from(weights, (weight, slice) => {
                    reached[slice] += 100 * weight / (blocked ? fullWaiting : fullRunning);
                    return `V${(blocked ? reached[slice] : 100 - reached[slice]).toFixed(0)}h1`;
                });
                const base = blocked ? 0 : 100;
                return shape(
                    "path", {class: `kind-${band}`, d: `M0 ${base}${steps.join("")}V${base}Z`});
            })
            .reverse();
    });
    return shape("svg", {viewBox: `0 0 ${slices} 100`, preserveAspectRatio: "none"}, paths);
}

function drawAxis() {
    const {start, width, slices} = profile.timeline;
    const length = width * slices;
    const power = 10 ** Math.floor(Math.log10(length / 2));
    const step =
        [0.5, 1, 2, 5].map((factor) => factor * power).find((its) => length / its <= 8) ?? length;
    const ticks = [];
    for (let time = Math.ceil(start / step) * step; time < start + 0.96 * length; time += step) {
        const style = variables({at: (time - start) / length});
        ticks.push(element("span", {style}, `${Number((time / 1e9).toPrecision(9))} s`));
    }
    return element("div", {class: "lane axis"}, ticks);
}

/**
 * What a track did most in a slice.
 * @param {number} track @param {number} slice
 */
function describeSlice(track, slice) {
    const parts = profile.measures.flatMap(({cells}) => {
        let [most, found] = [0, /** @type {Call[]} */ ([])];
        const cell = cells.find(([own, its]) => own === track && its === slice) ?? [];
        eachStack(cell, 2, (call, _, weight) => {
            if (weight > most) [most, found] = [weight, [call]];
        });
        return found.map(describeCall);
    });
    return [`${secondsAt(slice)} s`, ...parts].join(" · ");
}

/** @param {Call} call */
function describeCall({frame, owner}) {
    return frame.routine.label +
        (owner && owner.frame !== frame ? ` in ${owner.frame.routine.label}` : "");
}

/** @param {Choice} choice */
function select(choice) {
    location.hash = amended(detailsOf(choice));
}

/**
 * A drag selects the times and the tracks that it crosses; along the axis, all tracks.
 * @param {HTMLElement} area @param {HTMLElement[]} lanes @param {HTMLElement} status
 * @param {(choice: Choice) => void} mark
 */
function followPointer(area, lanes, status, mark) {
    const {slices} = profile.timeline;
    const pointOf = (/** @type {PointerEvent} */ {clientX, clientY}) => {
        const {left, width} = lanes[0].getBoundingClientRect();
        const slice = Math.floor((clientX - left) / width * slices);
        const track =
            lanes.filter((lane) => lane.getBoundingClientRect().top <= clientY).length - 1;
        return {slice: Math.max(0, Math.min(slices - 1, slice)), track};
    };
    /** @type {{slice: number, track: number} | undefined} */
    let start;
    const choiceAt = (/** @type {PointerEvent} */ event) => {
        const [a, b] = [start ?? pointOf(event), pointOf(event)];
        const crossed = [...lanes.keys()].filter((id) => (id - a.track) * (id - b.track) <= 0);
        const tracks = a.track < 0 || crossed.length === lanes.length ? [] : crossed;
        return {tracks, from: Math.min(a.slice, b.slice), to: Math.max(a.slice, b.slice) + 1};
    };
    area.onpointerdown = (event) => {
        if (event.button !== 0 || !(event.target instanceof Element) ||
            !event.target.closest(".lane"))
            return;
        start = pointOf(event);
        if (event.target.closest(".axis")) start.track = -1;
        area.setPointerCapture(event.pointerId);
    };
    area.onpointermove = (event) => {
        const {track, slice} = pointOf(event);
        if (start)
            mark(choiceAt(event));
        else
            status.textContent = describeSlice(track, slice);
    };
    area.onpointerup = (event) => {
        const choice = start && choiceAt(event);
        start = undefined;
        if (choice) select(choice.to - choice.from > 1 ? choice : EVERYTHING);
        mark(selected());
    };
    area.onpointercancel = area.onpointerleave = () => {
        start = undefined;
        mark(selected());
    };
}

/**
 * A field for one end of the selection, in seconds.
 * @param {"from" | "to"} end
 */
function drawTimeField(end) {
    const {start, width} = profile.timeline;
    const field =
        element("input", {id: end, inputmode: "decimal", "aria-label": `${end}, in seconds`});
    field.onchange = () => {
        const slice = Math.round((parseFloat(field.value) * 1e9 - start) / width);
        const choice = {...selected(), [end]: Math.max(0, Math.min(EVERYTHING.to, slice))};
        if (choice.from >= choice.to)
            choice[end === "from" ? "to" : "from"] = EVERYTHING[end === "from" ? "to" : "from"];
        if (choice.from < choice.to) select(choice);
        field.value = secondsAt(selected()[end]);
    };
    return field;
}

/**
 * A click selects a track alone, or again all; with Shift it adds or removes one.
 * @param {Track} track @param {number} id
 */
function drawTrackName(track, id) {
    const title = [
        track.name, track.pid >= 0 && `process ${track.pid}`,
        track.tid >= 0 && `thread ${track.tid}`
    ];
    const button = element("button", {class: "track-name", title: title.filter(Boolean).join(", ")},
        element("span", {}, track.name), element("span", {class: "faint"}, trackNumber(track)));
    button.onclick = ({shiftKey}) => {
        const choice = selected();
        const others = choice.tracks.filter((other) => other !== id);
        const toggled = others.length < choice.tracks.length ? others : [...others, id];
        select({...choice, tracks: shiftKey || others.length === 0 ? toggled : [id]});
    };
    return button;
}

/**
 * A lane is full when its thread runs all the time. If none did and no waits share the lanes, the
 * busiest slice fills one.
 * @param {Map<string, Float64Array>[]} sums
 */
function drawLanes(sums) {
    const {tracks, width} = profile.timeline;
    const busiest = Math.max(...sums.map((bands) => peakOf(bands, false)), 1);
    return sums.map((bands, id) => {
        const full = (/** @type {boolean} */ blocked) =>
            tracks[id].threads > 1 ? Math.max(width, peakOf(bands, blocked)) : width;
        const running = !profile.measures[0].isTime ? busiest :
            WAITS < 0                               ? Math.min(busiest, full(false)) :
                                                      full(false);
        return element("div", {class: "lane"}, drawBands(bands, running, full(true)));
    });
}

/** @param {string[]} bands */
function drawLegend(bands) {
    return element("div", {class: "legend"},
        bands.map((band) => element("span", {}, swatch(band),
                      SPECIAL_WAITS[band]?.title ?? profile.kinds[KINDS.indexOf(band)])));
}

/** Gives the timeline, which stays from screen to screen, and what shows a selection in it. */
function makeTimeline() {
    const {tracks, slices} = profile.timeline;
    const sums = sumBands();
    const [names, lanes] = [tracks.map(drawTrackName), drawLanes(sums)];
    const rows = lanes.map((lane, id) => element("div", {class: "track"}, names[id], lane));
    const area = element("div", {class: "tracks", tabindex: -1},
        element("div", {class: "track"}, element("span", {}), drawAxis()), rows);
    const [who, status] = [element("b", {}), element("span", {class: "status"})];
    const [from, to] = [drawTimeField("from"), drawTimeField("to")];
    const reset = element("button", {class: "link", id: "reset"}, "Select all");
    const hint = element("span", {class: "faint hint"}, "Drag to select, or click a name");
    const bands = BANDS.filter((band) => sums.some((own) => own.get(band)?.some(Boolean)));
    const view = element("section", {class: "timeline", "aria-label": "Timeline"},
        element("div", {class: "selection"}, who, element("span", {}, from, " to ", to, " s"),
            reset, status),
        area, element("div", {class: "key"}, drawLegend(bands), hint));
    const mark = (/** @type {Choice} */ choice) => {
        fill(view, {style: variables({from: choice.from / slices, to: choice.to / slices})}, []);
        rows.forEach((row, id) => {
            row.classList.toggle(
                "left-out", choice.tracks.length > 0 && !choice.tracks.includes(id));
            names[id].setAttribute("aria-pressed", String(choice.tracks.includes(id)));
        });
        who.textContent = namesOfTracks(choice.tracks);
        status.textContent = dateAt(choice.from);
        [from.value, to.value] = [choice.from, choice.to].map(secondsAt);
        reset.hidden = isWhole(choice);
    };
    reset.onclick = () => select(EVERYTHING);
    oneTabStop(names);
    followPointer(area, lanes, status, mark);
    return {view, mark};
}
