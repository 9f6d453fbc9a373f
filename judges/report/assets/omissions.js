// Which parts of the work a judge was not shown, found by looking for their text in all that its model was sent.

// Characters by which a shortened text is known: a long stretch at either end, or short ones at both.
const ONE_END = 200;
const [SHORT_START, SHORT_END] = [20, 60];
const OMISSIONS = { all: "not shown", some: "partly shown" };

// Prompts escape some "<", so that the work cannot pose as a section of the prompt.
const unescaped = (text) => text.replaceAll("&lt;", "<").trim();

function inputOf(verdict, chunk) {
  const sent = verdict.saw.map((at) => chunk[at]).filter((step) => step.role !== "assistant" && !step.unsent);
  const text = unescaped(sent.flatMap((step) => [step.system ?? "", ...textsOf(step)]).join("\n"));
  return { judge: verdict.judge, text, lines: new Set(text.split("\n").map(unescaped)) };
}

// "all", "some" or "" for how much of these texts is missing from the input.
function omitted(texts, input) {
  const pieces = texts.map(unescaped).sort((a, b) => b.length - a.length);
  const has = (text) => input.text.includes(text);
  if (pieces.every(has)) return "";
  const [longest] = pieces;
  const oneEnd = has(longest.slice(0, ONE_END)) || has(longest.slice(-ONE_END));
  const bothEnds = has(longest.slice(0, SHORT_START)) && has(longest.slice(-SHORT_END));
  return oneEnd || bothEnds ? "some" : "all";
}

function omissionBadge(amount) {
  if (!amount) return "";
  const made = element("span", { className: "badge omitted" }, OMISSIONS[amount]);
  made.dataset.amount = amount;
  return made;
}

// How many of these folded lines carry each badge.
function omissionCount(folds, noun, input) {
  if (!input) return "";
  const amounts = folds.map((each) => each.querySelector(".omitted")?.dataset.amount);
  const [all, some] = ["all", "some"].map((amount) => amounts.filter((each) => each === amount).length);
  const where = `${all} nowhere in what ${input.judge} was sent, and ${some} only in part`;
  return caption(`The text of ${counted(folds.length, noun)}: ${where}. Missing lines are shaded.`);
}

// The text, with the lines that are not in the input shaded. `texts` are the parts of it that a judge could be sent.
function shaded(text, input, className, texts = [text]) {
  const amount = input && omitted(texts, input);
  if (!amount) return pre(text, className);
  const seen = (line) => amount === "some" && input.lines.has(unescaped(line));
  return pre(
    text.split(/(?<=\n)/).map((line) => (seen(line) ? line : element("mark", {}, line))),
    className,
  );
}
