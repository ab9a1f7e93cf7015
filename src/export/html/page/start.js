// The frame of the page, and the way from a URL to a screen.

/** @type {{name: string, title?: string, draw: (details: URLSearchParams) => Child[]}[]} */
const SCREENS = [
    {name: "overview", title: "Overview", draw: drawOverview},
    {name: "flames", title: "Flame graph", draw: drawFlames},
    {name: "loops", title: "Loops", draw: () => drawCodeTable(profile.loops)},
    {name: "functions", title: "Functions", draw: () => drawCodeTable(profile.functions)},
    {name: "recording", title: "Recording", draw: drawRecording},
    {name: "code", draw: drawListing},
];

const main = element("main", {tabindex: -1});
const tabs = SCREENS.filter((screen) => screen.title)
                 .map((screen) => element("a", {href: place(screen.name)}, screen.title));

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

function show() {
    const [name, query] = location.hash.slice(1).split("?");
    const screen = SCREENS.find((known) => known.name === name) ?? SCREENS[0];
    const focused = document.activeElement?.id ?? "";
    const scrolled =
        [...main.querySelectorAll(".card[id]")].map(({id, scrollTop}) => ({id, scrollTop}));

    main.replaceChildren();
    fill(main, {class: screen.name}, screen.draw(new URLSearchParams(query)));
    for (const tab of tabs) tab.ariaCurrent = tab.hash === place(screen.name) ? "page" : null;
    for (const {id, scrollTop} of scrolled) document.getElementById(id)?.scrollTo(0, scrollTop);
    const listing = document.getElementById("listing");
    const zoomed = main.querySelector(".frame:not(.above)");
    reveal(listing, document.getElementById("centre"), 0.6);
    reveal(document.getElementById("flame-card"), zoomed, 0.25);
    window.scrollTo(0, 0);
    (document.getElementById(focused) ?? listing ?? main).focus({preventScroll: true});
}

document.title = `${profile.title} · hotloop`;
document.body.append(
    element("header", {},
        element("div", {class: "identity"}, element("h1", {}, profile.title),
            element("span", {}, profile.summary),
            element("span", {class: "command", title: profile.command}, profile.command)),
        element("nav", {"aria-label": "Screens"}, tabs)),
    main);
document.addEventListener("keydown", (event) => {
    const search = document.getElementById("find");
    if (event.key !== "/" || !search || event.target === search) return;
    event.preventDefault();
    search.focus();
});
window.addEventListener("hashchange", show);
show();
