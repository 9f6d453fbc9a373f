// The filters, the list of rows, and the dialog of the open episode.

const PAGE = 25;
const FILTERS = [
  "run",
  "judge",
  "budget",
  "truth",
  "verdict",
  "ending",
  "result",
  "disagree",
  "claims",
  "marked",
  "kind",
];
const SHOWN = ["task", "item", "run", "judge", "round", "budget", "verdict", "ending", "truth", "result", "reason"];
const NAMES = ["run", "judge", "task", "kind", "tag", "wrongly_met", "wrongly_unmet"];
const CRITERION_FILTERS = ["wrongly_met", "wrongly_unmet"];
const TITLES = {
  disagree: "Judges disagree",
  kind: "Kind of case",
  view: "List",
  one_row_a_work: "One row for each work",
  wrongly_met: "Wrongly called met",
  wrongly_unmet: "Wrongly called unmet",
};
const collator = new Intl.Collator("en", { numeric: true });

const titleOf = (name) => TITLES[name] ?? capital(spaced(name));
const pageOf = (position) => (position < PAGE ? "" : String(Math.floor(position / PAGE) + 1));
const filtered = (changes) => addressWith({ ...changes, page: "", open: "", step: "" });

function chooser(name, values) {
  const options = values.map((value) => new Option(NAMES.includes(name) ? value : spaced(value), value));
  const onchange = ({ target }) =>
    go(name === "view" ? listAddress({ view: target.value }) : filtered({ [name]: target.value }));
  const select = element(
    "select",
    { id: `filter-${name}`, name, onchange },
    name !== "view" && new Option("any", ""),
    options,
  );
  return element("label", {}, titleOf(name), select);
}

// The choosers are made anew only when they must be, since that would interrupt a reader who types in one.
function showFilters({ views, view, columns, choices }) {
  const active = [...choices.keys()].filter((name) => Object.hasOwn(columns, name));
  const names = [...new Set([...FILTERS.filter((name) => name in columns), ...active])];
  const holder = byId("choosers");
  if (holder.dataset.made !== String([view, names])) {
    const focused = document.activeElement.id;
    const valuesOf = (name) => [...new Set(columns[name].values.flat())].filter(Boolean).sort(collator.compare);
    const lists = Object.keys(views).length > 1 ? [chooser("view", Object.keys(views))] : [];
    holder.replaceChildren(...lists, ...names.map((name) => chooser(name, valuesOf(name))));
    holder.dataset.made = String([view, names]);
    if (focused.startsWith("filter-")) (byId(focused) ?? byId("clear")).focus();
  }
  for (const select of holder.querySelectorAll("select")) {
    select.value = select.name === "view" ? view : (choices.get(select.name) ?? "");
  }
  byId("search").value = choices.get("search") ?? "";
  if (byId("texts")) byId("texts").checked = choices.has("texts");
  byId("clear").onclick = () => go(listAddress({ view: view === "outcomes" && view }));
}

function cellOf(row, name, at) {
  if (name === "task" && row.location) {
    return element("a", { id: `row-${at}`, href: addressWith({ open: row.id, step: "" }) }, row.task);
  }
  if (name === "truth" && row.impossible === "yes") return [badge(row.truth), " ", badge("impossible task")];
  if (name === "judge" && row.control) return `${row.judge} (control)`;
  return ["verdict", "truth", "result"].includes(name) ? badge(row[name]) : [row[name]].flat().join(", ");
}

function showRows({ view, columns, choices, matches }) {
  const pages = Math.max(1, Math.ceil(matches.length / PAGE));
  const start = PAGE * (Math.min(Math.max(parseInt(choices.get("page")) || 1, 1), pages) - 1);
  // A criterion can be graded wrongly within a verdict that is right.
  const graded = CRITERION_FILTERS.filter((name) => choices.has(name) && name in columns);
  const names = [...SHOWN.filter((name) => name in columns && !(graded.length && name === "result")), ...graded];
  const rows = matches.slice(start, start + PAGE).map((at) => {
    const row = rowOf(columns, at);
    return element(
      "tr",
      {},
      names.map((name) => element("td", { className: name }, cellOf(row, name, at))),
    );
  });
  const head = element(
    "tr",
    {},
    names.map((name) => element("th", { scope: "col" }, titleOf(name))),
  );
  byId("rows").replaceChildren(element("table", {}, element("thead", {}, head), element("tbody", {}, rows)));
  const range = pages > 1 ? ` Showing ${grouped(start + 1)} to ${grouped(start + rows.length)}.` : "";
  byId("matches").textContent =
    `${grouped(matches.length)} of ${grouped(columns.task.codes.length)} ${view} match.${range}`;
  for (const [id, position] of Object.entries({ earlier: start - PAGE, later: start + PAGE })) {
    byId(id).disabled = position < 0 || position >= matches.length;
    byId(id).onclick = () => go(addressWith({ page: pageOf(position) })).then(() => jumpTo(byId("matches")));
  }
}

// The number of the row that the address opens, or -1.
function openRow({ columns, choices }) {
  const code = columns.id?.values.indexOf(choices.get("open")) ?? -1;
  return code < 0 ? -1 : columns.id.codes.indexOf(code);
}

function showDialog({ columns, choices, matches }, at, body) {
  const dialog = byId("episode");
  if (!body) {
    if (choices.has("open")) byId("matches").prepend("The episode in the address is not in this report. ");
    return dialog.close();
  }
  const row = rowOf(columns, at);
  const focused = document.activeElement.id;
  byId("episode-title").textContent = [row.task, row.item, row.judge, row.run].filter(Boolean).join(" · ");
  byId("episode-body").replaceChildren(body);
  const position = matches.indexOf(at);
  for (const [id, other] of Object.entries({ previous: position - 1, next: position + 1 })) {
    byId(id).disabled = position < 0 || matches[other] === undefined;
    byId(id).onclick = () =>
      goInstead(addressWith({ open: rowOf(columns, matches[other]).id, page: pageOf(other), step: "" }));
  }
  dialog.onclose = async () => {
    if (dialog.open || !currentAddress().choices.has("open")) return;
    await go(addressWith({ open: "", step: "" }));
    (byId(`row-${at}`) ?? byId("matches")).focus();
  };
  const kept = dialog.open && dialog.contains(byId(focused)) && !byId(focused).disabled;
  dialog.showModal();
  // On a button, Space would press it and not scroll.
  byId(kept ? focused : "episode-title").focus();
  dialog.scrollTop = 0;
}

function watchSearch() {
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("search").oninput = ({ target }) => {
    const begun = currentAddress().choices.has("search");
    (begun ? goInstead : go)(filtered({ search: target.value }));
  };
  byId("texts")?.addEventListener("change", ({ target }) => go(filtered({ texts: target.checked && "yes" })));
}
