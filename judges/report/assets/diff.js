// A diff, which comes as each changed path with its hunks.

const SHORT_DIFF = 150; // Lines. A longer one starts folded.
const LONGEST_COLOURED_FILE = 5000;
const LINE_KINDS = { "+": "added", "-": "removed" };

function fileOf([name, hunks]) {
  const lines = hunks.split(/(?<=\n)/);
  const count = (sign) => lines.filter((line) => line[0] === sign).length;
  return { name, lines, added: count("+"), removed: count("-") };
}

function colouredLines(lines) {
  if (lines.length > LONGEST_COLOURED_FILE) return pre(lines.join(""));
  return pre(lines.map((line) => element("span", { className: LINE_KINDS[line[0]] ?? "" }, line)));
}

// A judge may have been given the change as a diff, or the new lines as part of the file.
function omittedFromFile(file, input) {
  const changed = file.lines.filter((line) => line[0] === (file.added ? "+" : "-") && line.slice(1).trim());
  const missing = changed.filter((line) => ![line, line.slice(1)].some((text) => input.lines.has(unescaped(text))));
  if (missing.length === 0) return "";
  return missing.length === changed.length || !input.text.includes(file.name) ? "all" : "some";
}

function foldedFile(file, input) {
  const title = [
    element("span", { className: "gist" }, file.name),
    element("span", { className: "added" }, `+${file.added}`),
    element("span", { className: "removed" }, `−${file.removed}`),
    input && omissionBadge(omittedFromFile(file, input), input),
  ];
  return fold(title, () => colouredLines(file.lines), { className: "line file" });
}

function diffOf(what, diff, input) {
  if (diff.length === 0) return observed(what, pre("(none)"));
  const files = diff.map(fileOf);
  const folds = files.map((file) => foldedFile(file, input));
  const short = files.reduce((lines, file) => lines + file.lines.length, 0) <= SHORT_DIFF;
  if (short) folds.forEach((each) => each.unfold());
  return observed(`${what}, in ${counted(files.length, "file")}`, !short && buttons(foldingButtons(folds)), folds);
}
