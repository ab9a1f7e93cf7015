// Making elements. Strings only ever become text nodes and attribute values.

/**
 * @typedef {Node | string | false | undefined} Child
 * @typedef {Record<string, string | number | false | undefined>} Attributes
 */

/**
 * The names and values, as text, of those that are set.
 * @param {Attributes} attributes
 */
function given(attributes) {
    return Object.entries(attributes).filter(([, value]) => value || value === 0).map(([
        name, value
    ]) => [name, String(value)]);
}

/**
 * @template {Element} T
 * @param {T} target @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function fill(target, attributes, children) {
    for (const [name, value] of given(attributes)) target.setAttribute(name, value);
    for (const child of children.flat()) {
        if (child) target.append(child);
    }
    return target;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function element(tag, attributes, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

/** @param {Element} target @param {(Child | Child[])[]} children */
function refill(target, ...children) {
    target.replaceChildren();
    fill(target, {}, children);
}

/** @param {string} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
function shape(tag, attributes, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text @param {string} href @param {boolean} isCurrent */
function choice(text, href, isCurrent) {
    return element("a", {href, id: `choice-${text}`, "aria-current": isCurrent && "true"}, text);
}

/** @param {string} label @param {Child[]} links */
function choices(label, links) {
    return element("nav", {class: "choices", "aria-label": label}, links);
}

/** @param {string} name @param {Child} facts @param {Child[]} links */
function heading(name, facts, links) {
    const words = element("div", {}, element("h2", {class: "code"}, name), facts);
    return element("div", {class: "heading"}, words, choices("View", links));
}

/**
 * A style attribute that sets variables of the style sheet.
 * @param {Record<string, string | number>} values
 */
function variables(values) {
    return Object.entries(values).map(([name, value]) => `--${name}:${value}`).join(";");
}

/**
 * From 0 to 1. Small shares are lifted, so that they still show.
 * @param {number} share
 */
function heatOf(share) {
    return Math.min(1, Math.sqrt(share));
}

/** @param {string} title @param {(Child | Child[])[]} children */
function section(title, ...children) {
    return element("section", {}, element("h2", {}, title), ...children);
}

/** @param {Child[]} children */
function aside(...children) {
    return element("p", {class: "aside"}, children);
}

/** @param {number} share */
function percent(share, decimals = 2) {
    return `${(100 * share).toFixed(decimals)}%`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} nanoseconds */
function duration(nanoseconds) {
    if (nanoseconds >= 1e9) return `${(nanoseconds / 1e9).toFixed(2)}\u00a0s`;
    return `${(nanoseconds / 1e6).toFixed(nanoseconds >= 1e7 ? 0 : 2)}\u00a0ms`;
}

/** @param {number[]} numbers */
function sum(numbers) {
    return numbers.reduce((a, b) => a + b, 0);
}

/**
 * A map's value, which is made if there is none.
 * @template K, V
 * @param {Map<K, V>} map @param {K} key @param {() => V} make
 */
function entry(map, key, make) {
    const value = map.get(key) ?? make();
    map.set(key, value);
    return value;
}

/**
 * Whether a text holds what was typed, in any case.
 * @param {string} text @param {string} wanted
 */
function holds(text, wanted) {
    return text.toLowerCase().includes(wanted.trim().toLowerCase());
}

/**
 * It keeps its text in the URL.
 * @param {string} label @param {(wanted: string) => void} search
 */
function searchBox(label, search) {
    const value = details().get("find") ?? "";
    const input = element("input",
        {type: "search", id: "find", placeholder: `${label}  /`, "aria-label": label, value});
    input.oninput = () => {
        remember({find: input.value});
        search(input.value);
    };
    search(value);
    return input;
}

/** @param {string} kind */
function swatch(kind) {
    return element("span", {class: `swatch kind-${kind}`});
}

/**
 * Makes some links one stop for Tab, within which the arrow keys move.
 * @param {HTMLElement[]} links
 */
function oneTabStop(links) {
    links.forEach((link, index) => {
        link.tabIndex = index ? -1 : 0;
        link.onfocus = () => links.forEach((other) => other.tabIndex = other === link ? 0 : -1);
        link.onkeydown = (event) => {
            const next = indexAfterKey(event, index, links.length);
            links[next]?.focus();
        };
    });
}

/**
 * Where in a list a key leads, or -1 if it is not one that moves.
 * @param {KeyboardEvent} event @param {number} index @param {number} count
 */
function indexAfterKey(event, index, count) {
    const step =
        {ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20, Home: -count, End: count}[event.key];
    if (!step || event.altKey) return -1;
    event.preventDefault();
    return Math.max(0, Math.min(count - 1, index + step));
}

/** @param {string} path @param {boolean} repeats Whether it leads round a loop. */
function edge(path, repeats = false) {
    return shape("path", {class: repeats ? "edge repeats" : "edge", d: path});
}

/**
 * A path along right angles, with its corners rounded.
 * @param {number[][]} points
 */
function roundedPath(points, radius = 5) {
    return points
        .map(([x, y], index) => {
            if (index === 0 || index === points.length - 1) return `${index ? "L" : "M"}${x} ${y}`;
            const [before, after] = [points[index - 1], points[index + 1]].map(([toX,
                toY]) => `${x + radius * Math.sign(toX - x)} ${y + radius * Math.sign(toY - y)}`);
            return `L${before}Q${x} ${y} ${after}`;
        })
        .join("");
}
