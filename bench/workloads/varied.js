// Keeps node busy with varied work: varied.js CPU_SECONDS.
"use strict";

const assert = require("assert");
const crypto = require("crypto");
const url = require("url");
const util = require("util");
const vm = require("vm");
const zlib = require("zlib");

const TEXT = [util.inspect, util.format, url.parse, assert.throws, url.Url.prototype.parse].join("\n");
const WORDS = TEXT.split(/\W+/);

function compileSource(round) {
    new vm.Script(`(function () { /* ${round} */ ${util.inspect} })`);
}

function serialise() {
    const rows = WORDS.map((word, id) => ({ id, word, share: id / 7, near: WORDS.slice(id, id + 3) }));
    assert.deepStrictEqual(JSON.parse(JSON.stringify(rows)), rows);
    util.inspect(rows.slice(0, 200), { depth: 4 });
}

function search() {
    const counts = new Map();
    for (const [word] of TEXT.matchAll(/\b[a-z]\w+/g))
        counts.set(word, (counts.get(word) || 0) + 1);
    [...counts].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}

function pack() {
    crypto.createHash("sha256").update(zlib.inflateSync(zlib.deflateSync(TEXT))).digest("hex");
}

function grow(depth) {
    return depth ? { left: grow(depth - 1), right: grow(depth - 1) } : {};
}

function locate() {
    for (const word of WORDS.slice(0, 300))
        new URL(`https://example.org/${word}?q=${word}#top`).searchParams.get("q");
}

for (let round = 0; process.cpuUsage().user < process.argv[2] * 1e6; round++) {
    for (const task of [compileSource, serialise, search, pack, () => grow(14), locate])
        task(round);
}
