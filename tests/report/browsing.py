"""Looking at a report in Chromium."""

from playwright.sync_api import expect

DESKTOP, PHONE = 1280, 390

# Texts that overlap or leave their figure.
FIGURE_FAULTS = """() => [...document.querySelectorAll("figure svg")].flatMap((svg) => {
    const frame = svg.getBoundingClientRect(), faults = [];
    const texts = [...svg.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
    const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
    texts.forEach(([name, box], at) => {
        if (box.left < frame.left - 1 || box.right > frame.right + 1) faults.push(`${name} is cut off`);
        for (const [other, theirs] of texts.slice(0, at)) {
            const overlap = shared(box, theirs, "left", "right") > 1 && shared(box, theirs, "top", "bottom") > 3;
            if (overlap) faults.push(`${name} overlaps ${other}`);
        }
    });
    return faults;
})"""
# Where each label's line ends, and whether it leads from the label to one dot without touching another.
LABELLED_DOTS = """(figure) => {
    const centre = (node) => {
        const box = node.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2];
    };
    const dots = [...figure.querySelectorAll("g[clip-path] > use")].map(centre);
    const labels = [...figure.querySelectorAll("[id*='label-']")];
    return labels.map((label) => {
        const line = figure.querySelector(`#${label.id.replace("label", "leader")} path`);
        const along = (share) =>
            line.getPointAtLength(share * line.getTotalLength()).matrixTransform(line.getScreenCTM());
        const distance = (point, [x, y]) => Math.hypot(point.x - x, point.y - y);
        const others = dots.filter((dot) => distance(along(1), dot) > 8);
        const box = label.getBoundingClientRect(), start = along(0);
        const passed = [...Array(21).keys()].some((step) => others.some((dot) => distance(along(step / 20), dot) < 4));
        const covered = others.some(([x, y]) => x > box.left && x < box.right && y > box.top + 2 && y < box.bottom - 2);
        const gap = Math.max(box.left - start.x, start.x - box.right, box.top - start.y, start.y - box.bottom);
        const text = [...label.querySelectorAll("text")].map((each) => each.textContent).join(" ");
        const clear = !passed && !covered && gap < 5 && others.length < dots.length;
        return { text, x: along(1).x, y: along(1).y, clear };
    });
}"""
CUT_CELLS = """() => [...document.querySelectorAll("td")].filter((cell) => cell.checkVisibility())
    .filter((cell) => cell.getBoundingClientRect().right > innerWidth || cell.scrollWidth > cell.clientWidth + 1)
    .map((cell) => cell.textContent)"""


class Tab:
    """One tab for all the tests. Every page must load nothing, log nothing, run no text and fit the window."""

    def __init__(self, browser, files):
        self.files, self.problems = files, []
        # With its policy switched off, the page must be safe by its own escaping.
        self.pages = {strict: browser.new_page(bypass_csp=not strict) for strict in (True, False)}
        for page in self.pages.values():
            page.on("console", lambda message: self.problems.append(message.text))
            page.on("pageerror", lambda error: self.problems.append(error))
            page.on("request", self._requested)
        self.page = None

    def _requested(self, request):
        if not request.is_navigation_request():
            self.problems.append(request.url)

    def open(self, name, address="", width=DESKTOP, scheme="light", strict=True):
        self.check()
        page = self.page = self.pages[strict]
        page.goto("about:blank")
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.goto(self.files[name].as_uri() + address)
        expect(page.locator("#matches")).to_contain_text("match")
        return page

    def check(self):
        page, problems, self.page, self.problems = self.page, self.problems, None, []
        if page:
            assert page.evaluate("[window.injected, document.getElementById('injected')]") == [None, None]
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page is too wide"
            assert page.evaluate("[...document.querySelectorAll('dialog')].every(d => d.scrollWidth <= d.clientWidth)")
        assert problems == [], problems


def unfold(locator):
    locator.evaluate("root => root.querySelectorAll('details').forEach(each => each.open = true)")


def row_of(page, table, *names):
    """The texts of the cells in the table's row that has a cell for each name."""
    rows = page.locator(f"#{table} tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.replace(/\\s+/g, ' ').trim()))"
    )
    return next(row for row in rows if all(name in row for name in names))
