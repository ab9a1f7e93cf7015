// Finds the stretches of time in which a thread did something that it otherwise seldom does.

/**
 * @typedef {Choice & {call: Call, measure: number, weight: number}} Episode
 * @typedef {{call: Call, most: number, samples: number, weights: Map<number, number>}} Activity
 *     Its weights are by slice, and its call is the one that had the most in any.
 */

const EPISODE = {
    most: 4,
    fewestSlices: 3,
    fewestSamples: 20,
    leastShare: 0.1,     // of the weightiest
    longestShare: 0.45,  // of the recording
    leastContrast: 5     // of its rate to that at other times
};

/**
 * What each track did, told apart by the program's own function and by the kind of wait.
 * @param {number} measure
 */
function activitiesOf(measure) {
    const tracks = profile.timeline.tracks.map(() => ({
        activities: /** @type {Map<number, Activity>} */ (new Map()),
        sums: new Float64Array(profile.timeline.slices)
    }));
    for (const cell of profile.measures[measure].cells) {
        const [{activities, sums}, slice] = [tracks[cell[0]], cell[1]];
        eachStack(cell, 2, (call, samples, weight) => {
            const activity = entry(activities, activityKey(call),
                () => ({call, most: 0, samples: 0, weights: new Map()}));
            if (weight > activity.most) [activity.call, activity.most] = [call, weight];
            activity.samples += samples;
            activity.weights.set(slice, (activity.weights.get(slice) ?? 0) + weight);
            sums[slice] += weight;
        });
    }
    return tracks;
}

/** @param {Call} call */
function activityKey(call) {
    const wait = isWait(call) ? call.frame.routine.id + 1 : 0;
    return wait * routines.length + (call.owner ?? call).frame.routine.id;
}

/**
 * The run of slices whose scores have the greatest sum: of -1 2 -1 3 -2 1, the 2 -1 3.
 * @param {number[]} scores
 */
function bestRun(scores) {
    let [best, from, running] = [{from: 0, to: 0, score: 0}, 0, 0];
    scores.forEach((score, slice) => {
        if (running <= 0) [from, running] = [slice, 0];
        running += score;
        if (running > best.score) best = {from, to: slice + 1, score: running};
    });
    return best;
}

/**
 * A slice counts for an activity if that has most of what the track did then. A track that did
 * little is held to a third of its busiest slice, so that a stray sample makes no episode. A wait
 * whose place is not known may be of any kind, so all the track's waits count for it.
 * @param {Activity} activity @param {Float64Array} sums
 */
function episodeOf({call, samples, weights}, sums) {
    const {slices} = profile.timeline;
    if (weights.size < EPISODE.fewestSlices || bandOf(call) === "queued") return undefined;
    const least = Math.max(...sums) / 3;
    const isUnplaced = isWait(call) && !call.owner;
    const own = Array.from(sums, (all, slice) => isUnplaced ? all : weights.get(slice) ?? 0);
    const {from, to} =
        bestRun(own.map((weight, slice) => weight / Math.max(sums[slice], least) - 0.5));
    const [weight, all, length] = [sum(own.slice(from, to)), sum(own), to - from];
    const isTelling = isWait(call) || samples * weight / all >= EPISODE.fewestSamples;
    const standsOut = weight / length >= EPISODE.leastContrast * (all - weight) / (slices - length);
    return length >= EPISODE.fewestSlices && length <= EPISODE.longestShare * slices && isTelling &&
            standsOut ?
        {call, from, to, weight} :
        undefined;
}

/**
 * The weightiest of a measure. Threads that did the same at the same time share one.
 * @param {number} measure
 */
function episodesOf(measure) {
    /** @type {Episode[]} */
    const all = [];
    activitiesOf(measure).forEach(({activities, sums}, track) => {
        for (const [key, activity] of activities) {
            const own = episodeOf(activity, sums);
            if (!own) continue;
            const same = all.find(
                ({call, from, to}) => activityKey(call) === key && from < own.to && own.from < to);
            if (!same) all.push({...own, measure, tracks: [track]});
            if (!same) continue;
            same.tracks.push(track);
            same.weight += own.weight;
            [same.from, same.to] = [Math.min(same.from, own.from), Math.max(same.to, own.to)];
        }
    });
    all.sort((a, b) => b.weight - a.weight);
    return all.filter(({weight}) => weight >= EPISODE.leastShare * all[0].weight);
}

/** @type {Episode[] | undefined} */
let knownEpisodes;

/** Running comes before waiting, since it is more often the cause. */
function episodes() {
    knownEpisodes ??= profile.measures.flatMap(
        (_, measure) => episodesOf(measure).slice(0, EPISODE.most / profile.measures.length));
    return knownEpisodes;
}
