// The list of rows. Its filters live in the address, so that counts are plain links and Back works.
const PAGE = 25;
const FILTERS = ["judge", "budget", "truth", "verdict", "ending", "result", "disagree", "claims", "marked", "kind", "task"];
const SHOWN = ["item", "judge", "round", "budget", "verdict", "ending", "truth", "result", "reason"];
const TITLES = { disagree: "Judges disagree", kind: "Fault kind", view: "List", one_row_a_work: "One row for each work" };
const views = await unpack("index");
const state = { filters: new URLSearchParams(), columns: {}, matches: [], page: 0, open: 0 };

const titleOf = (name) => TITLES[name] ?? capital(spaced(name));
const rowAt = (at) =>
  Object.fromEntries(Object.entries(state.columns).map(([name, { values, codes }]) => [name, values[codes[at]]]));

function setFilter(name, value) {
  const filters = name === "view" ? new URLSearchParams() : new URLSearchParams(state.filters);
  if (value) filters.set(name, value);
  else filters.delete(name);
  history.pushState(null, "", `#episodes?${filters}`);
  readAddress();
  (byId(`filter-${name}`) ?? byId("clear")).focus();
}

function chooser(name, values, chosen, any = true) {
  const word = ["judge", "task", "kind", "tag"].includes(name) ? String : spaced;
  const options = values.map((value) => element("option", { value, selected: value === chosen }, word(value)));
  const onchange = (event) => setFilter(name, event.target.value);
  const all = any && element("option", { value: "" }, "any");
  return element("label", {}, titleOf(name), element("select", { id: `filter-${name}`, onchange }, all, options));
}

function readAddress() {
  const filters = new URLSearchParams(location.hash.startsWith("#episodes?") ? location.hash.slice(10) : "");
  const view = filters.get("view") === "outcomes" && views.outcomes ? "outcomes" : views.verdicts ? "verdicts" : "outcomes";
  const columns = views[view];
  const active = [...filters.keys()].filter((name) => Object.hasOwn(columns, name));
  let matches = [...columns.task.codes.keys()];
  for (const name of active) {
    const wanted = columns[name].values.map((value) => [value].flat().includes(filters.get(name)));
    matches = matches.filter((at) => wanted[columns[name].codes[at]]);
  }
  Object.assign(state, { filters, columns, matches, view });
  const choosers = [...new Set([...FILTERS.filter((name) => name in columns), ...active])].map((name) => {
    const values = [...new Set([...columns[name].values.flat(), filters.get(name)])].filter(Boolean);
    return chooser(name, values.sort(new Intl.Collator("en", { numeric: true }).compare), filters.get(name));
  });
  if (Object.keys(views).length > 1) choosers.unshift(chooser("view", Object.keys(views), view, false));
  const clear = () => {
    setFilter("view", view);
    byId("clear").focus();
  };
  byId("filters").replaceChildren(...choosers, button("Clear", clear, { id: "clear" }));
  showPage(0);
}

function showPage(page) {
  const { matches, columns, view } = state;
  const names = SHOWN.filter((name) => name in columns);
  const start = (state.page = page) * PAGE;
  const rows = matches.slice(start, start + PAGE).map((at, offset) => {
    const row = rowAt(at);
    const cell = (name) => (["verdict", "truth", "result"].includes(name) ? badge([row[name]].flat()[0]) : row[name]);
    const task = row.location ? button(row.task, () => openEpisode(start + offset)) : row.task;
    return element("tr", {}, element("td", {}, task), names.map((name) => element("td", { className: name }, cell(name))));
  });
  const head = element("tr", {}, ["task", ...names].map((name) => element("th", { scope: "col" }, titleOf(name))));
  byId("rows").replaceChildren(element("table", {}, element("thead", {}, head), element("tbody", {}, rows)));
  const count = (number) => number.toLocaleString("en");
  const shown = matches.length > PAGE ? ` Showing ${count(start + 1)} to ${count(start + rows.length)}.` : "";
  byId("matches").textContent = `${count(matches.length)} of ${count(columns.task.codes.length)} ${view} match.${shown}`;
  byId("earlier").disabled = page === 0;
  byId("later").disabled = start + PAGE >= matches.length;
}

async function openEpisode(position) {
  const row = rowAt(state.matches[(state.open = position)]);
  const body = await episodeOf(row);
  if (state.open !== position) return;
  byId("episode-title").textContent = [row.task, row.item, row.judge].filter(Boolean).join(" · ");
  byId("episode-body").replaceChildren(body);
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === state.matches.length - 1;
  if (!byId("episode").open) byId("episode").showModal();
  if (document.activeElement.disabled) byId("close").focus();
  byId("episode").scrollTop = 0;
}

function followLink() {
  if (!location.hash.startsWith("#episodes?")) return;
  readAddress();
  byId("episodes").scrollIntoView();
  byId("episodes").querySelector("h2").focus({ preventScroll: true });
}

byId("earlier").onclick = () => showPage(state.page - 1);
byId("later").onclick = () => showPage(state.page + 1);
byId("previous").onclick = () => openEpisode(state.open - 1);
byId("next").onclick = () => openEpisode(state.open + 1);
byId("close").onclick = () => byId("episode").close();
// Following the link that is already in the address changes nothing, and must still lead to the list.
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && (link.getAttribute("href") ?? link.getAttribute("xlink:href")) === location.hash) followLink();
});
addEventListener("hashchange", () => (location.hash ? followLink() : readAddress()));
readAddress();
followLink();
