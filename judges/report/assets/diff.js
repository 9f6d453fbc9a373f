// A diff, which comes as each changed path with its hunks.

const SHORT_DIFF = 150; // Lines. A longer one starts folded.
const LONGEST_COLOURED_FILE = 5000;
const LINE_KINDS = { "+": "added", "-": "removed" };

function fileOf([name, hunks]) {
  const lines = hunks.split(/(?<=\n)/);
  const count = (sign) => lines.filter((line) => line[0] === sign).length;
  return { name, lines, added: count("+"), removed: count("-") };
}

// The changed lines that are not in the input. A judge may have got the diff, or the new lines as part of the file.
function missedLines(file, input) {
  const changed = file.lines.filter((line) => line[0] === (file.added ? "+" : "-") && line.slice(1).trim());
  const named = input.text.includes(file.name);
  const seen = (line) => named && [line, line.slice(1)].some((text) => input.lines.has(unescaped(text)));
  const missed = changed.filter((line) => !seen(line));
  return { lines: new Set(missed), amount: missed.length > 0 && (missed.length < changed.length ? "some" : "all") };
}

function colouredLines(lines, missed) {
  if (lines.length > LONGEST_COLOURED_FILE) return pre(lines.join(""));
  const coloured = (line) =>
    element(missed?.has(line) ? "mark" : "span", { className: LINE_KINDS[line[0]] ?? "" }, line);
  return pre(lines.map(coloured));
}

function foldedFile(file, input) {
  const missed = input && missedLines(file, input);
  const title = [
    element("span", { className: "gist" }, file.name),
    element("span", { className: "added" }, `+${file.added}`),
    element("span", { className: "removed" }, `−${file.removed}`),
    omissionBadge(missed?.amount),
  ];
  return fold(title, () => colouredLines(file.lines, missed?.lines), { className: "line file" });
}

function diffOf(what, diff, input) {
  if (diff.length === 0) return observed(what, pre("(none)"));
  const files = diff.map(fileOf);
  const folds = files.map((file) => foldedFile(file, input));
  const short = files.reduce((lines, file) => lines + file.lines.length, 0) <= SHORT_DIFF;
  if (short) folds.forEach((each) => each.unfold());
  const tools = [omissionCount(folds, "file", input), !short && buttons(foldingButtons(folds))];
  return observed(`${what}, in ${counted(files.length, "file")}`, tools, folds);
}
