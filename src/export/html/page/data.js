// The profile, as the C files in the folder above write it. Shares run from 0 to 1, and an id of -1
// refers to nothing. All scripts of this folder are joined into one, in the order of
// tsconfig.json.
"use strict";

/**
 * @typedef {[style: number, text: string][]} Line
 *
 * @typedef {object} Table
 * @property {Column[]} columns
 * @property {TableRow[]} rows
 * @property {string} footer
 * @typedef {{title: string, field: string, kind: string, need: number}} Column
 * @typedef {{function?: number, depth: number, loop?: string, href?: string, cells: Cell[]}}
 *     TableRow
 * @typedef {{text: string, full?: string, share?: number, kind?: number}} Cell
 *
 * @typedef {[label: string, longerName: string, object: number, kind: number, functionId: number,
 *     ...figures: number[]]} PackedRoutine Three figures for each measure: see `figuresOf`.
 * @typedef {[routine: number, host: number, loopRow: number, spot: number,
 *     location: number, isInlined: number, peak: number]}
 *     PackedFrame The location is its costliest, and the peak that one's thousandths of its cost.
 *
 * @typedef {object} Measure A cost. The first is what the listings and the table of loops go by.
 * @property {string} event
 * @property {boolean} isTime Weights are then nanoseconds.
 * @property {boolean} hasWaits
 * @property {number[]} stacks Triples of an innermost call, its samples and their weight.
 * @property {number[][]} cells Each is a track, a slice and then such triples.
 *
 * @typedef {object} Timeline Times are nanoseconds.
 * @property {number} date Of the recording's start, since 1970; zero if that is not known.
 * @property {number} start Of the first slice, since the recording's.
 * @property {number} width
 * @property {number} slices
 * @property {boolean} isEstimated
 * @property {Track[]} tracks
 * @typedef {{name: string, pid: number, tid: number, threads: number}} Track
 *
 * @typedef {object} Listing
 * @property {string} name
 * @property {number} function
 * @property {number} leader The function that it counts as in tables.
 * @property {number} samples
 * @property {number} share
 * @property {number} total The share with its callees.
 * @property {number} whereabouts
 * @property {PackedView[]} views
 * @property {Loop[]} loops
 * @property {Note[]} notes What it lacks, and why.
 * @typedef {{name: string, titles: number, lanes: number, arrows: Arrow[], rows: PackedRow[],
 *     rowOf: number[]}} PackedView
 * @typedef {[kind: number, costs: number, content: number, share: number, instruction: number,
 *     loop: number, targetRow: number, callee: number]} PackedRow
 * @typedef {[lane: number, first: number, last: number, target: number, isLoop: number]} Arrow
 * @typedef {{id: number, number: string, costliest: number, graph?: Graph}} Loop
 *
 * @typedef {object} Graph
 * @property {Block[]} nodes
 * @property {number} leftOut
 * @property {[layer: number, order: number][]} slots The nodes, then the points that edges pass.
 * @property {[from: number, to: number][]} edges
 * @typedef {{title: string, share: number, costliest: number, count: number, loop: number,
 *     exits: number}} Block
 *
 * @typedef {{function: number, loop: string, paragraphs: Paragraph[]}} Spot
 * @typedef {{kind: number, lead: string, text: string, position: string, instruction: number}}
 *     Paragraph
 *
 * @typedef {{code: string, message: string, samples: number}} Note
 *
 * @typedef {object} Profile
 * @property {string} title
 * @property {string} command
 * @property {string} summary
 * @property {string} filter
 * @property {Table} inputs
 * @property {Table} events
 * @property {Table} objects
 * @property {Table} [functions] Only for several events side by side.
 * @property {Table} loops
 * @property {Spot[]} spots
 * @property {number} leastShare Of functions and frames.
 * @property {boolean} hasStacks
 * @property {boolean} isEstimated The stacks are a sample of those that were recorded.
 * @property {string[]} kinds
 * @property {string[]} objectNames
 * @property {PackedRoutine[]} routines
 * @property {PackedFrame[]} frames
 * @property {number[]} calls Pairs of how far back the caller is, or zero, and a frame.
 * @property {Measure[]} measures
 * @property {Timeline} timeline
 * @property {Listing[]} listings
 * @property {Record<number, number>} listingOf By function.
 * @property {Record<number, string>} unlisted By function, why it has no listing.
 * @property {Record<number, [functionId: number, instruction: number]>} places By location.
 * @property {Line[]} lines What listings refer to by number.
 * @property {Note[]} notes
 * @property {Note[]} chiefNotes Those on the whole recording that are worth a reader's time.
 */

/** @type {Profile} */
const profile = JSON.parse(document.getElementById("data")?.textContent ?? "");

// As `enum style`, `enum row_kind`, `enum code_kind` and `enum paragraph_kind`.
const STYLES = ["", "title", "faint", "warm", "hot", "name", "label", "loop", "source", "note"];
const ROW_KINDS = ["instruction", "fold", "source", "loop", "in-loop", "part", "gap"];
const KINDS = ["own", "library", "generated", "kernel", "waiting", "other"];
const PARAGRAPHS = ["spot", "source", "finding", "remedy", "remark", "measured"];

/** @param {PackedRow} packed */
function unpackRow([kind, costs, content, share, instruction, loop, targetRow, callee]) {
    return {kind: ROW_KINDS[kind], costs, content, share, instruction, loop, targetRow, callee};
}

/**
 * @typedef {ReturnType<typeof unpackRow>} Row
 * @typedef {Omit<PackedView, "rows"> & {rows: Row[]}} View
 */

/**
 * A function's own, or else that of its costliest part or compilation.
 * @param {number} functionId @returns {Listing | undefined}
 */
function listingOf(functionId) {
    return profile.listings[profile.listingOf[functionId]] ??
        profile.listings.find(({leader}) => leader === functionId);
}
