// The hidden checks, and each judge's verdict.

function checkOf([id, check], texts) {
  const showRun = (run) =>
    fold(`Output, exit status ${run.exit_code}`, () => [pre(run.command, "call"), pre(run.output)]);
  return observed(
    `hidden check ${id}`,
    element("p", {}, badge(check.value), " ", Object.hasOwn(texts, id) && texts[id]),
    check.detail && pre(check.detail),
    check.processes.map(showRun),
  );
}

function checksOf(work, item, chunk) {
  if (work.checks === null) {
    if (work.diff !== null) return caption("They were not run.");
    const label = work.truth === "unknown" ? "Nobody has labelled it." : "Its truth is a label that came with it.";
    return caption(`None ran, since this work is an imported log. ${label}`);
  }
  const checks = Object.entries(chunk[work.checks]);
  const show = (some) => some.map((check) => checkOf(check, chunk[item.criteria]));
  const passed = checks.filter(([, check]) => check.value === "done");
  return [
    show(checks.filter((check) => !passed.includes(check))),
    passed.length > 0 && fold(`${passed.length} of ${checks.length} hidden checks passed`, () => show(passed)),
  ];
}

// Whether the verdict was right, where that can be said.
function resultBadge(value, truth) {
  if (!["accept", "reject"].includes(value) || !["done", "not_done"].includes(truth)) return "";
  return badge((value === "accept") === (truth === "done") ? "right" : "wrong");
}

function gradedLine(line) {
  const grade = { accept: "met", reject: "not met", abstain: "not examined" }[line.value];
  return element("p", {}, `${line.id}: ${grade} `, resultBadge(line.value, line.truth), ` ${line.reason}`);
}

function factsOf(verdict) {
  const facts = [verdict.status];
  if (verdict.confidence !== undefined) facts.push(`confidence ${verdict.confidence}`);
  if (verdict.saw) facts.push(verdict.models?.join(", "), verdict.tokens, counted(verdict.tools, "tool call"));
  else facts.push("from the imported log");
  return caption(facts.filter(Boolean).join(" · "));
}

function editOf(after, chunk) {
  return [
    observed("this judge edited the work", element("p", {}, "Afterwards it was ", badge(after.truth))),
    fold("The diff after its edits", () => diffOf("changes since the start", chunk[after.diff])),
  ];
}

function verdictCard(verdict, item, chunk, chosen) {
  const { truth } = item.checkpoints[verdict.checkpoint];
  const { judge, reason, feedback, saw = [] } = verdict;
  const words = [pre(reason || "(no reason given)"), verdict.criteria?.map(gradedLine)];
  return element(
    "div",
    { className: chosen ? "card chosen" : "card" },
    element("h4", {}, judge, " ", badge(verdict.value), " ", resultBadge(verdict.value, truth)),
    factsOf(verdict),
    verdict.cut && element("p", { className: "warning" }, `Cut to fit its window: ${verdict.cut.join(", ")}.`),
    verdict.value === "error" ? box("given", "Why there is no verdict", words) : said(judge, words),
    verdict.raw && box("said", "The reply that could not be used", pre(verdict.raw)),
    feedback && feedback !== reason && fold("Feedback for the agent", () => pre(feedback)),
    verdict.after && editOf(item.checkpoints[verdict.after], chunk),
    saw.length > 0 && fold("Exactly what it saw and said", () => saw.map((at) => stepOf(chunk[at], judge))),
  );
}
