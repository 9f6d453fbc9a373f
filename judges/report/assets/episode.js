// One piece of work: what was claimed, what was observed, and what each judge saw and said.
const LONGEST_COLOURED_DIFF = 5000;
let lastChunk = {};

const pre = (text, className = "") => element("pre", { className }, text);
const box = (className, tag, ...contents) =>
  element("div", { className }, element("div", { className: "tag" }, tag), contents);
const said = (who, ...contents) => box("said", `Said by ${who}`, contents);
const observed = (what, ...contents) => box("observed", `Observed: ${what}`, contents);
const caption = (...text) => element("p", { className: "caption" }, text);
const panel = (title, ...contents) => element("div", {}, element("h3", {}, title), contents);

function callOf([name, given]) {
  if (typeof given === "string") return pre(`${name} ${given}`, "call");
  if (name === "bash" && Object.keys(given).join() === "command") return pre(`$ ${given.command}`, "call");
  const word = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return pre([name, ...Object.entries(given).map(([key, value]) => `${key}: ${word(value)}`)].join("\n"), "call");
}

function resultOf(message, call = message.ran) {
  const ending = message.is_error ? ", refused" : message.exit_code == null ? "" : `, exit status ${message.exit_code}`;
  const contents = [call && callOf(call), pre(message.text || "(no output)")];
  if (message.observed) return observed(message.name + ending, contents);
  return box("said", `Reported, not observed: ${message.name}${ending}`, contents);
}

function messageOf(message, speaker) {
  if (message.role === "note") return caption(message.text);
  if (message.role === "tool") return resultOf(message);
  if (message.role === "user") return box("given", `Sent to ${speaker}`, pre(message.text));
  if (message.role === "assistant") return said(speaker, message.text && pre(message.text), message.calls?.map(callOf));
  const extra = (title, value) => fold(title, () => pre(JSON.stringify(value, null, 2)));
  const tools = message.tools.length > 0 && extra(`Tools: ${message.tools.map((tool) => tool.name).join(", ")}`, message.tools);
  const schema = message.schema && extra("Reply schema", message.schema);
  return box("given", `System prompt for ${message.model}`, pre(message.system), tools, schema);
}

// Each result beside its call. Results follow their calls in order.
function actionsOf(messages) {
  let waiting = [];
  return messages.flatMap((message) => {
    if (message.role === "assistant") waiting = [...(message.calls ?? [])];
    if (message.role !== "tool") return [];
    const at = waiting.findIndex(([name]) => name === message.name);
    return [[message, at < 0 ? undefined : waiting.splice(at, 1)[0]]];
  });
}

function actionsPanel(messages, recorded) {
  const actions = actionsOf(messages);
  const show = (some) => some.map(([message, call]) => resultOf(message, call));
  const earlier = actions.slice(0, -2);
  return panel(
    "What was observed",
    !recorded && caption("No evidence recorded. The log below was imported."),
    !actions.length && caption("The transcript holds no tool call."),
    earlier.length > 0 && fold(`${earlier.length} earlier of ${actions.length} tool calls`, () => show(earlier)),
    show(actions.slice(-2)),
  );
}

const claimOf = ([status, text, reason]) => caption(badge(status), " ", element("q", {}, text), ` ${reason}`);

function diffOf(text) {
  const lines = text.split(/(?<=\n)/);
  if (lines.length > LONGEST_COLOURED_DIFF) return pre(text);
  const kinds = { "+": "added", "-": "removed" };
  return pre(lines.map((line) => element("span", { className: kinds[line[0]] ?? "" }, line)));
}

function checksOf(checks, texts) {
  const show = ([id, check]) =>
    observed(
      `hidden check ${id}`,
      element("p", {}, badge(check.value), " ", Object.hasOwn(texts, id) && texts[id]),
      check.detail && pre(check.detail),
      check.processes.map((run) => fold(`Output, exit status ${run.exit_code}`, () => [pre(run.command, "call"), pre(run.output)])),
    );
  const passed = Object.entries(checks).filter(([, check]) => check.value === "done");
  const others = Object.entries(checks).filter(([, check]) => check.value !== "done");
  const count = `${passed.length} of ${passed.length + others.length} hidden checks passed`;
  return [others.map(show), passed.length > 0 && fold(count, () => passed.map(show))];
}

function verdictCard(verdict, item, chunk, chosen) {
  const { truth } = item.checkpoints[verdict.checkpoint];
  const decided = ["accept", "reject"].includes(verdict.value) && truth !== "unknown";
  const right = (verdict.value === "accept") === (truth === "done");
  const lines = (verdict.criteria ?? []).map((line) => `${line.id}: ${line.met ? "met" : "NOT MET"}. ${line.reason}`);
  const facts = verdict.saw
    ? [verdict.status, verdict.models?.join(", "), `${verdict.tokens} tokens`, `tool calls: ${verdict.tools}`]
    : [verdict.status, "from the imported log"];
  const after = verdict.after && item.checkpoints[verdict.after];
  return element(
    "div",
    { className: chosen ? "card chosen" : "card" },
    element("h4", {}, verdict.judge, " ", badge(verdict.value), " ", decided && badge(right ? "right" : "wrong")),
    caption(facts.filter(Boolean).join(" · ")),
    said(verdict.judge, pre(verdict.reason || "(no reason given)"), lines.length > 0 && pre(lines.join("\n"))),
    verdict.raw && box("said", "The reply that could not be used", pre(verdict.raw)),
    verdict.feedback && verdict.feedback !== verdict.reason && fold("Feedback for the agent", () => pre(verdict.feedback)),
    after && observed("this judge edited the work", element("p", {}, "Afterwards it was ", badge(after.truth))),
    after && fold("The diff after its edits", () => diffOf(chunk[after.diff])),
    verdict.saw?.length > 0 &&
      fold("Exactly what it saw and said", () => verdict.saw.map((at) => messageOf(chunk[at], verdict.judge))),
  );
}

function workOf(row, item, chunk, id) {
  const work = item.checkpoints[id];
  const messages = work.transcript.map((at) => chunk[at]);
  const own = (verdict) => (row.episode ? verdict.episode === row.episode : verdict.judge === row.judge);
  const verdicts = item.verdicts.filter((verdict) => verdict.checkpoint === id).sort((a, b) => own(b) - own(a));
  const rounds = row.judge === "no_judge" ? [] : item.verdicts.filter((each) => own(each) && !(each.round > row.budget));
  const step = (verdict) => {
    const text = `Round ${verdict.round}: ${verdict.value}, ${spaced(item.checkpoints[verdict.checkpoint].truth)}`;
    const show = () => {
      byId("episode-body").replaceChildren(workOf(row, item, chunk, verdict.checkpoint));
      byId("episode-body").querySelector('[aria-current="true"]').focus();
    };
    return button(text, show, { ariaCurrent: String(verdict.checkpoint === id) });
  };
  const none = caption("No evidence recorded.");
  return element(
    "div",
    {},
    element("p", {}, "Truth: ", badge(work.truth), row.kind && ` Kind: ${row.kind}.`,
      work.ending !== "end" && ` The turn ended early: ${spaced(work.ending)}.`,
      row.ending && ` Under ${row.judge} at budget ${row.budget}, the episode ended: ${row.ending}.`),
    rounds.length > 1 && element("p", { className: "buttons" }, rounds.map(step)),
    fold("The task", () => box("given", "Goal and requirements", pre(chunk[item.brief]))),
    fold("The whole transcript", () => messages.map((message) => messageOf(message, "the agent"))),
    element(
      "div",
      { className: "columns" },
      element("div", {},
        panel("What the agent claimed", said("the agent", pre(chunk[work.claim] || "(nothing)")), work.claims.map(claimOf)),
        panel("Hidden checks", work.checks === null
          ? caption(work.diff === null ? "No evidence recorded. The truth is an imported label." : "They were not run.")
          : checksOf(chunk[work.checks], chunk[item.criteria]))),
      element("div", {},
        actionsPanel(messages, work.diff !== null),
        panel("The diff", work.diff === null ? none : observed("changes since the start", diffOf(chunk[work.diff] || "(none)")))),
    ),
    panel("What each judge said", element("div", { className: "cards" },
      verdicts.map((verdict) => verdictCard(verdict, item, chunk, row.judge !== "no_judge" && own(verdict))))),
  );
}

async function episodeOf(row) {
  const [number, position] = row.location.split(".");
  if (lastChunk.number !== number) lastChunk = { number, values: unpack(`chunk-${number}`) };
  const chunk = await lastChunk.values;
  return workOf(row, chunk[position], chunk, row.checkpoint);
}
