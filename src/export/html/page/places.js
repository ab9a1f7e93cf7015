// Places in the page. All that is chosen stands in the URL, as in #flames?from=20&to=45&find=parse.

/**
 * @typedef {object} Choice A part of the timeline.
 * @property {number[]} tracks None stands for all.
 * @property {number} from A slice.
 * @property {number} to The slice after the last.
 */

/** @type {Choice} */
const EVERYTHING = {
    tracks: [],
    from: 0,
    to: profile.timeline.slices
};

function screenName() {
    return location.hash.slice(1).split("?")[0] || "overview";
}

let parsed = {hash: "", details: new URLSearchParams()};

function details() {
    const {hash} = location;
    if (hash !== parsed.hash) parsed = {hash, details: new URLSearchParams(hash.split("?")[1])};
    return parsed.details;
}

/**
 * The URL of a screen, with the timeline's selection kept.
 * @param {string} screen @param {Attributes} more
 */
function place(screen, more = {}) {
    const kept = ["tracks", "from", "to"].map((key) => [key, details().get(key)]);
    const query = new URLSearchParams(given({...Object.fromEntries(kept), ...more}));
    return `#${screen}${String(query) && "?"}${query}`;
}

/**
 * The present URL, with some details changed.
 * @param {Attributes} changes
 */
function amended(changes) {
    return place(screenName(), {...Object.fromEntries(details()), ...changes});
}

/**
 * Notes in the URL what the screen already shows, without a step in the history.
 * @param {Attributes} changes
 */
function remember(changes) {
    const url = amended(changes);
    history.replaceState(history.state, "", url);
    // A browser ignores the change if it comes too often, as when a key is held down.
    parsed = {hash: location.hash, details: new URLSearchParams(url.split("?")[1])};
}

/** @returns {Choice} */
function selected() {
    const {slices, tracks} = profile.timeline;
    const slice = (/** @type {string} */ key, /** @type {number} */ otherwise) =>
        Math.max(0, Math.min(slices, parseInt(details().get(key) ?? "") || otherwise));
    const ids = details().get("tracks")?.split(".").map(Number).filter((id) => tracks[id]) ?? [];
    const [from, to] = [slice("from", 0), slice("to", slices)];
    return from < to && tracks.length > 0 ? {tracks: ids, from, to} : EVERYTHING;
}

/** @param {Choice} choice */
function isWhole({tracks, from, to}) {
    return tracks.length === 0 && from === EVERYTHING.from && to === EVERYTHING.to;
}

/** @param {Choice} choice */
function isSelected(choice) {
    return JSON.stringify(detailsOf(choice)) === JSON.stringify(detailsOf(selected()));
}

/** @param {Choice} choice */
function detailsOf({tracks, from, to}) {
    return {tracks: tracks.join("."), from: from > 0 && from, to: to < EVERYTHING.to && to};
}

/**
 * A frame's costliest instruction, or the reason why its function has no listing.
 * @param {Frame} frame
 */
function codePlace({host, location}) {
    const [functionId, instruction] = profile.places[location] ?? [host.functionId];
    return place("code", {function: functionId, instruction});
}
