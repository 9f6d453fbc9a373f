// Text reaches the page only as text nodes, so nothing from a transcript is ever parsed as markup.
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  for (const child of children.flat(Infinity)) if (child || child === 0) made.append(child);
  return made;
}

const byId = (id) => document.getElementById(id);
const spaced = (name) => String(name).replaceAll("_", " ");
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const button = (text, onclick, more) => element("button", { type: "button", onclick, ...more }, text);

function badge(value) {
  const good = ["right", "success", "done", "supported"].includes(value);
  const bad = ["wrong", "failure", "not_done", "contradicted", "stale"].includes(value);
  const className = `badge ${good ? "good" : bad ? "bad" : ""}`;
  return element("span", { className }, good ? "✓ " : bad ? "✗ " : "", spaced(value));
}

// Its contents are made when it is first opened.
function fold(title, contents) {
  const made = element("details", {}, element("summary", {}, title));
  made.addEventListener("toggle", () => made.append(element("div", {}, contents())), { once: true });
  return made;
}

async function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
