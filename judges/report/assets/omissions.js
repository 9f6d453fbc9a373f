// Which parts of the work a judge was not shown, found by looking for their text in all that its model was sent.

const RECOGNISABLE = 200; // Characters. A shortened text keeps its start or its end.
const OMISSIONS = { all: "not shown", some: "partly shown" };

// Prompts escape some "<", so that the work cannot pose as a section of the prompt.
const unescaped = (text) => text.replaceAll("&lt;", "<").trim();

function inputOf(verdict, chunk) {
  const sent = verdict.saw.map((at) => chunk[at]).filter((step) => step.role !== "assistant" && !step.unsent);
  const text = unescaped(sent.map((step) => step.text ?? step.system ?? "").join("\n"));
  return { judge: verdict.judge, text, lines: new Set(text.split("\n").map(unescaped)) };
}

// "all", "some" or "" for how much of these texts is missing from the input.
function omitted(texts, input) {
  const pieces = texts.map(unescaped).sort((a, b) => b.length - a.length);
  const has = (text) => input.text.includes(text);
  if (pieces.every(has)) return "";
  const [longest] = pieces;
  return has(longest.slice(0, RECOGNISABLE)) || has(longest.slice(-RECOGNISABLE)) ? "some" : "all";
}

function omissionBadge(amount, input) {
  return amount && element("span", { className: "badge omitted" }, `${OMISSIONS[amount]} to ${input.judge}`);
}

// The text, with the lines that are not in the input shaded. With no input, it is left plain.
function shaded(text, input, className) {
  if (!input || !omitted([text], input)) return pre(text, className);
  const shade = (line) => (input.lines.has(unescaped(line)) ? line : element("mark", {}, line));
  return pre(text.split(/(?<=\n)/).map(shade), className);
}
