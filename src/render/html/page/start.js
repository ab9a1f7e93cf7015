// The frame of the page, and the way from a URL to a screen.

/** @type {{name: string, title?: string, draw: (details: URLSearchParams) => Child[]}[]} */
const SCREENS = [
    {name: "overview", title: "Overview", draw: drawOverview},
    {name: "flames", title: "Flame graph", draw: drawFlames},
    {name: "loops", title: "Loops", draw: () => drawTable(profile.loops)},
    {name: "functions", title: "Functions", draw: () => drawTable(profile.functions)},
    {name: "recording", title: "Recording", draw: drawRecording}, {name: "code", draw: drawListing}
];

const main = element("main", {tabindex: -1});
const tabs = SCREENS.filter((screen) => screen.title)
                 .map((screen) => element("a", {href: place(screen.name)}, screen.title));

/** Scrolls a pane to the middle of something in it, unless that is well in sight. */
function reveal(/** @type {Element | null} */ pane, /** @type {Element | null} */ target) {
    if (!pane || !target) return;
    const offset = target.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (offset < ROW_HEIGHT || offset > 0.7 * pane.clientHeight) {
        pane.scrollTop += offset - pane.clientHeight / 3;
    }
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
    reveal(listing, document.getElementById("centre"));
    reveal(document.getElementById("flame-card"), zoomed);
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
