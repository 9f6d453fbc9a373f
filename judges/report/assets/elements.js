// Building blocks. Text reaches the page only as text nodes, so nothing from a transcript is ever parsed as markup.

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  for (const child of children.flat(Infinity)) {
    if (child) made.append(child);
  }
  return made;
}

const byId = (id) => document.getElementById(id);
const spaced = (name) => String(name).replaceAll("_", " ");
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

const button = (text, onclick, more) => element("button", { type: "button", onclick, ...more }, text);
const buttons = (...contents) => element("p", { className: "buttons" }, contents);
const caption = (...text) => element("p", { className: "caption" }, text);
const pre = (text, className = "") => element("pre", { className }, text);
const panel = (id, title, ...contents) => element("div", { id, tabIndex: -1 }, element("h3", {}, title), contents);

function box(className, tag, ...contents) {
  return element("div", { className }, element("div", { className: "tag" }, tag), contents);
}

const said = (who, ...contents) => box("said", `Said by ${who}`, contents);
const observed = (what, ...contents) => box("observed", `Observed: ${what}`, contents);

function badge(value) {
  if (["right", "success", "done", "supported"].includes(value)) {
    return element("span", { className: "badge good" }, `✓ ${value}`);
  }
  if (["wrong", "failure", "not_done", "contradicted", "stale"].includes(value)) {
    return element("span", { className: "badge bad" }, `✗ ${spaced(value)}`);
  }
  return element("span", { className: "badge" }, spaced(value));
}

// `contents` is called when the fold is first opened, by the reader or by `unfold()`.
function fold(title, contents, properties = {}) {
  const made = element("details", properties, element("summary", {}, title));
  const fill = () => {
    if (made.children.length === 1) made.append(element("div", {}, contents()));
  };
  made.addEventListener("toggle", fill);
  made.unfold = () => {
    fill();
    made.open = true;
    return made;
  };
  return made;
}

function foldingButtons(folds) {
  return [
    button("Unfold all", () => folds.forEach((each) => each.unfold())),
    button("Fold all", () => folds.forEach((each) => (each.open = false))),
  ];
}

function jumpTo(target) {
  target.scrollIntoView();
  (target.querySelector(":scope > summary") ?? target).focus({ preventScroll: true });
}

async function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
