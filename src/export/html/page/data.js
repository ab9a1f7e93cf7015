// The profile, as the C files in the folder above write it. Shares run from 0 to 1, and an id of -1
// refers to nothing. All scripts of this folder are joined into one, with this first and start.js
// last.
"use strict";

/**
 * @typedef {[style: number, text: string][]} Line
 *
 * @typedef {object} Table
 * @property {Column[]} columns
 * @property {TableRow[]} rows
 * @property {string} footer
 * @typedef {{title: string, kind: string, need: number}} Column
 * @typedef {{function: number, depth: number, loop?: string, cells: Cell[]}} TableRow
 * @typedef {{text: string, full?: string, share?: number}} Cell
 *
 * @typedef {object} Flames
 * @property {boolean} hasStacks
 * @property {number} leastShare
 * @property {[label: string, longerName: string, object: string][]} routines
 * @property {[depth: number, routine: number, total: number, self: number, samples: number,
 *     functionId: number][]} frames Depth first. An inlined call has no function.
 *
 * @typedef {{name: string, whereabouts: number, views: PackedView[], loops: Loop[]}} Listing
 * @typedef {{name: string, titles: number, lanes: number, arrows: Arrow[], rows: PackedRow[]}}
 *     PackedView
 * @typedef {[kind: number, costs: number, content: number, share: number, instruction: number,
 *     loop: number, targetRow: number, callee: number]} PackedRow
 * @typedef {[lane: number, first: number, last: number, target: number, isLoop: number]} Arrow
 * @typedef {{number: string, header: number, graph?: Graph}} Loop
 *
 * @typedef {object} Graph
 * @property {Block[]} nodes
 * @property {number} leftOut
 * @property {[layer: number, order: number][]} slots The nodes, then the points that edges pass.
 * @property {[from: number, to: number][]} edges
 * @typedef {{title: string, share: number, first: number, count: number, loop: number,
 *     exits: number}} Block
 *
 * @typedef {{code: string, message: string, samples: number}} Note
 *
 * @typedef {object} Profile
 * @property {string} title
 * @property {string} command
 * @property {string} summary
 * @property {Table} inputs
 * @property {Table} events
 * @property {Table} objects
 * @property {Table} functions
 * @property {Table} loops
 * @property {Flames} flames
 * @property {Listing[]} listings
 * @property {Record<number, number>} listingOf By function.
 * @property {Line[]} lines What listings refer to by number.
 * @property {Note[]} notes
 * @property {Note[]} chiefNotes those that are worth a reader's time
 */

/** @type {Profile} */
const profile = JSON.parse(document.getElementById("data")?.textContent ?? "");

// As `enum style` and `enum row_kind`.
const STYLES = ["", "title", "faint", "warm", "hot", "name", "label", "loop", "source", "note"];
const ROW_KINDS = ["instruction", "fold", "source", "loop", "in-loop", "part", "gap"];

/** @param {PackedRow} packed */
function unpackRow([kind, costs, content, share, instruction, loop, targetRow, callee]) {
    return {kind: ROW_KINDS[kind], costs, content, share, instruction, loop, targetRow, callee};
}

/**
 * @typedef {ReturnType<typeof unpackRow>} Row
 * @typedef {Omit<PackedView, "rows"> & {rows: Row[]}} View
 */

/** @param {number} functionId @returns {Listing | undefined} */
function listingOf(functionId) {
    return profile.listings[profile.listingOf[functionId]];
}
