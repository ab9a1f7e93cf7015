// The frame of the page, and the way from a URL to a screen.

/** @type {{name: string, title?: string, hasTimeline?: boolean, draw: () => Child[]}[]} */
const SCREENS = [
    {name: "overview", title: "Overview", hasTimeline: true, draw: drawOverview},
    {name: "findings", title: "Findings", hasTimeline: true, draw: drawFindings},
    {name: "flames", title: "Flame graph", hasTimeline: true, draw: drawFlames},
    {name: "loops", title: "Loops", hasTimeline: true, draw: () => drawRanking("loop")},
    {name: "functions", title: "Functions", hasTimeline: true, draw: () => drawRanking("function")},
    {name: "waits", title: "Waits", hasTimeline: true, draw: () => drawRanking("wait")},
    {name: "recording", title: "Recording", draw: drawRecording},
    {name: "code", draw: drawListing},
].filter(({name}) => name !== "waits" || WAITS >= 0);

const main = element("main", {tabindex: -1});
const tabs = element("nav", {"aria-label": "Screens"});
const timeline = profile.timeline.tracks.length > 0 ? makeTimeline() : undefined;

/**
 * How each step of the history was left.
 * @type {Map<number, ReturnType<typeof position>>}
 */
const positions = new Map();
let step = 0;

function focusable() {
    return [...main.querySelectorAll("a, button, input, [tabindex]")];
}

function position() {
    const panes = [...main.querySelectorAll(".card[id]")];
    const active = document.activeElement;
    return {
        screen: main.className,
        top: window.scrollY,
        panes: panes.map(({id, scrollTop, scrollLeft}) => ({id, scrollTop, scrollLeft})),
        focusId: active?.id ?? "",
        focusIndex: active ? focusable().indexOf(active) : -1
    };
}

/**
 * Scrolls a pane so that something in it is near the top, unless it is within the upper `part`.
 * @param {Element | null} pane @param {Element | null} target @param {number} part
 */
function reveal(pane, target, part) {
    if (!pane || !target) return;
    const offset = target.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    const room = part * pane.clientHeight;
    if (offset < ROW_HEIGHT || offset > room) pane.scrollTop += offset - room / 2;
}

/** @param {ReturnType<typeof position>} left @param {boolean} isReturn */
function restore({screen, top, panes, focusId, focusIndex}, isReturn) {
    const isSame = screen === main.className;
    window.scrollTo(0, isSame && (isReturn || screen !== "overview") ? top : 0);
    for (const {id, scrollTop, scrollLeft} of panes)
        document.getElementById(id)?.scrollTo(scrollLeft, scrollTop);
    const [listing, zoomed] = ["listing", "zoomed"].map((id) => document.getElementById(id));
    if (!isReturn) {
        reveal(listing, document.getElementById("centre"), 0.8);
        reveal(document.getElementById("flame-card"), zoomed, 0.25);
    }
    if (!isReturn && timeline?.view.contains(document.activeElement)) return;
    const focused = document.getElementById(focusId) ??
        (isReturn ? focusable()[focusIndex] : undefined) ?? listing ??
        (isSame ? zoomed : undefined) ?? main;
    if (focused instanceof HTMLElement || focused instanceof SVGElement)
        focused.focus({preventScroll: true});
}

function show() {
    const left = position();
    positions.set(step, left);
    if (typeof history.state !== "number") history.replaceState(Math.random(), "");
    step = history.state;

    const screen = SCREENS.find(({name}) => name === screenName()) ?? SCREENS[0];
    refill(tabs,
        SCREENS.filter(({title}) => title)
            .map(({name, title}) => element("a",
                     {href: place(name), "aria-current": name === screen.name && "page"}, title)));
    timeline?.view.toggleAttribute("hidden", !screen.hasTimeline);
    timeline?.mark(selected());
    main.className = screen.name;
    refill(main, screen.draw());
    restore(positions.get(step) ?? left, positions.has(step));
}

document.title = `${profile.title} · hotloop`;
fill(document.body, {}, [
    element("header", {},
        element("div", {class: "identity"}, element("h1", {}, profile.title),
            element("span", {}, profile.summary),
            element("span", {class: "command", title: profile.command}, profile.command)),
        tabs),
    drawWarnings(), timeline?.view, main
]);
document.addEventListener("keydown", (event) => {
    const search = document.getElementById("find");
    if (event.key !== "/" || !search || event.target === search) return;
    event.preventDefault();
    search.focus();
});
history.scrollRestoration = "manual";
window.addEventListener("hashchange", show);
show();
