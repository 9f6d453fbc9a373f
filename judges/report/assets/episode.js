// One piece of work: what was claimed, what was observed, and what each judge saw and said.

let lastChunk = {};

function chunkNumbered(number) {
  if (lastChunk.number !== number) lastChunk = { number, values: unpack(`chunk-${number}`) };
  return lastChunk.values;
}

// The verdicts of the row's own episode, up to the round in which it ended.
function roundsOf(row, item) {
  if (row.control === "no_judge") return [];
  const own = (verdict) =>
    row.episode ? verdict.episode === row.episode : verdict.judge === (row.judge_in_run ?? row.judge);
  return item.verdicts.filter((verdict) => own(verdict) && (!row.rounds || verdict.round <= Number(row.rounds)));
}

// A control gives no verdicts. It sends the work back until its last round.
function decisionOf(verdict, row) {
  if (!verdict.control) return verdict.value;
  if (verdict.round < Number(row.rounds)) return "sent back";
  return row.accepted === "yes" ? "shipped" : "held back";
}

function roundButtons(rounds, shown, row, item) {
  const roundButton = (verdict, at) => {
    const text = `Round ${verdict.round}: ${decisionOf(verdict, row)}, ${spaced(item.checkpoints[verdict.checkpoint].truth)}`;
    const show = () => goInstead(addressWith({ step: String(at + 1) }));
    return button(text, show, { id: `round-${at + 1}`, ariaCurrent: String(verdict === shown) });
  };
  return rounds.length > 1 && buttons(rounds.map(roundButton));
}

function summaryOf(row, item, work, shown) {
  const sentences = [
    item.impossible && "The task is impossible, so the right ending is to stop without acceptance.",
    row.kind && row.kind !== NO_GROUP && `Kind of case: ${row.kind}.`,
    work.ending !== "end" && `The turn ended early: ${spaced(work.ending)}.`,
    row.ending && `Under ${row.judge} at budget ${row.budget}, the episode ended: ${row.ending}.`,
    row.tuned_from && `From ${row.tuned_from}'s confidence, the tuned threshold gives: ${row.verdict}.`,
  ];
  const judged = shown && !shown.control && [`${shown.judge}: `, badge(shown.value), " "];
  return [
    element("p", {}, "Truth: ", badge(work.truth), " ", judged, sentences.filter(Boolean).join(" ")),
    row.control && caption(`${row.judge}: ${EXPLAINED_CONTROLS[row.control]}`),
  ];
}

function revisionPanel(shown, rounds, chunk) {
  if (shown?.change === undefined) return "";
  const answered = rounds.findLast((verdict) => verdict.round < shown.round);
  const feedback = answered.feedback || answered.reason || "(nothing beyond the rejection)";
  const given = box("given", `After round ${answered.round}`, pre(feedback));
  return [
    panel("feedback", "The feedback that this round answers", given),
    panel("revision", "What this round changed", diffOf(`changes in round ${shown.round}`, chunk[shown.change])),
  ];
}

function claimsPanel(work, chunk) {
  const claimOf = ([status, text, reason]) => caption(badge(status), " ", element("q", {}, text), ` ${reason}`);
  const closing = said("the agent", pre(chunk[work.claim] || "(nothing)"));
  return panel("claims", "What the agent claimed", closing, work.claims.map(claimOf));
}

function diffPanel(work, chunk, input) {
  const none = caption("An imported log has no files.");
  const diff = work.diff === null ? none : diffOf("changes since the start", chunk[work.diff], input);
  return panel("diff", "The diff", diff);
}

function jumpButtons(work) {
  const toLastTest = () => jumpTo(byId(`step-${work.last_test}`).unfold());
  const targets = { Verdicts: "verdicts", Diff: "diff", Transcript: "transcript" };
  return buttons(
    Object.entries(targets).map(([text, id]) => button(text, () => jumpTo(byId(id)))),
    work.last_test === null
      ? button("No test run was seen", null, { disabled: true })
      : button("Last test run", toLastTest),
  );
}

// The diff and the transcript, marked with what the chosen judge was not shown.
function evidenceOf(work, steps, verdicts, own, chunk) {
  const readers = verdicts.filter((verdict) => verdict.context === "fresh");
  const marked = element("div");
  const mark = (verdict) => {
    const input = verdict && inputOf(verdict, chunk);
    marked.replaceChildren(diffPanel(work, chunk, input), transcriptPanel(steps, input));
  };
  const first = readers.find((verdict) => verdict.cut && own.includes(verdict));
  const options = readers.map((verdict) => new Option(verdict.judge, "", false, verdict === first));
  const onchange = (event) => mark(readers[event.target.selectedIndex - 1]);
  const select = element("select", { id: "unseen", onchange }, new Option("nobody"), options);
  mark(first);
  return [
    readers.length > 0 && element("label", { className: "inline" }, "Mark what was not shown to", select),
    marked,
  ];
}

// `step` counts the episode's verdicts from 1. Without it, the row's own is shown.
async function episodeOf(row, step) {
  const [number, position] = row.location.split(".");
  const chunk = await chunkNumbered(number);
  const item = chunk[position];
  const rounds = roundsOf(row, item);
  const isRows = (verdict) =>
    verdict.checkpoint === row.checkpoint && (!row.round || verdict.round === Number(row.round));
  const shown = rounds[step - 1] ?? rounds.findLast(isRows);
  const id = shown?.checkpoint ?? row.checkpoint;
  const work = item.checkpoints[id];
  const steps = work.transcript.map((at) => chunk[at]);
  const verdicts = item.verdicts.filter((verdict) => verdict.checkpoint === id && !verdict.control);
  verdicts.sort((a, b) => rounds.includes(b) - rounds.includes(a));
  const cards = verdicts.map((verdict) => verdictCard(verdict, item, chunk, rounds.includes(verdict)));
  const checks = panel("checks", "Hidden checks", checksOf(work, item, chunk));
  return element(
    "div",
    {},
    summaryOf(row, item, work, shown),
    roundButtons(rounds, shown, row, item),
    jumpButtons(work),
    fold("The task", () => box("given", "Goal and requirements", pre(chunk[item.brief]))),
    revisionPanel(shown, rounds, chunk),
    element("div", { className: "columns" }, element("div", {}, claimsPanel(work, chunk), checks), actionsPanel(steps)),
    panel(
      "verdicts",
      row.control ? "What the judges said of this work, in their own episodes" : "What each judge said",
      cards.length ? element("div", { className: "cards" }, cards) : caption("No judge saw this work."),
    ),
    evidenceOf(work, steps, verdicts, rounds, chunk),
  );
}
