// Which rows the address asks for.

const SEARCHED = ["task", "item", "judge", "kind", "tag", "reason"];

const rowOf = (columns, at) =>
  Object.fromEntries(Object.entries(columns).map(([name, { values, codes }]) => [name, values[codes[at]]]));

function mentions(value, phrase) {
  if (typeof value === "string") return value.toLowerCase().includes(phrase);
  return value !== null && typeof value === "object" && Object.values(value).some((each) => mentions(each, phrase));
}

// A test of a row by its number, which looks at each distinct value once.
function columnTest({ values, codes }, test) {
  const passes = values.map(test);
  return (at) => passes[codes[at]];
}

// The rows whose names hold every word.
function searchNames(columns, rows, phrase) {
  const searched = SEARCHED.filter((name) => name in columns);
  for (const word of phrase.split(/\s+/)) {
    const tests = searched.map((name) => columnTest(columns[name], (value) => mentions(value, word)));
    rows = rows.filter((at) => tests.some((test) => test(at)));
  }
  return rows;
}

// The rows whose task, transcript, diff or own verdicts hold the phrase.
async function searchTexts(columns, rows, phrase) {
  const found = [];
  const { values, codes } = columns.location;
  for (const [number, some] of Map.groupBy(rows, (at) => values[codes[at]].split(".")[0])) {
    const chunk = await chunkNumbered(number);
    const holds = chunk.map((value) => mentions(value?.role ? textsOf(value) : value, phrase));
    for (const at of some) {
      const row = rowOf(columns, at);
      const item = chunk[row.location.split(".")[1]];
      const work = item.checkpoints[row.checkpoint];
      const own = roundsOf(row, item).filter((verdict) => verdict.checkpoint === row.checkpoint);
      const reasons = own.map((verdict) => [
        verdict.reason,
        verdict.feedback,
        verdict.criteria?.map((line) => line.reason),
      ]);
      if ([item.brief, work.diff, ...work.transcript].some((at) => holds[at]) || mentions(reasons, phrase))
        found.push(at);
    }
  }
  return found;
}

async function matchingRows(columns, choices) {
  let rows = [...columns.task.codes.keys()];
  for (const [name, wanted] of choices) {
    if (Object.hasOwn(columns, name)) {
      rows = rows.filter(columnTest(columns[name], (value) => [value].flat().includes(wanted)));
    }
  }
  const phrase = (choices.get("search") ?? "").trim().toLowerCase();
  if (!phrase) return rows;
  const inTexts = choices.has("texts") && columns.location ? await searchTexts(columns, rows, phrase) : [];
  const found = new Set([...searchNames(columns, rows, phrase), ...inTexts]);
  return rows.filter((at) => found.has(at));
}
