// A conversation as steps: what somebody said, or one tool call with its own result.

const SHORT_TRANSCRIPT = 8; // Steps. A longer one starts folded.
const LATEST_CALLS = 2;

function callText([name, given]) {
  if (typeof given === "string") return `${name} ${given}`;
  if (name === "bash" && Object.keys(given).join() === "command") return `$ ${given.command}`;
  const worded = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return [name, ...Object.entries(given).map(([key, value]) => `${key}: ${worded(value)}`)].join("\n");
}

function callOutcome(step) {
  if (step.text === undefined) return "no result was recorded";
  if (step.is_error) return "refused";
  return step.exit_code === null ? "" : `exit status ${step.exit_code}`;
}

function toolStep(step, input) {
  const tag = [step.name, callOutcome(step)].filter(Boolean).join(", ");
  const call = step.call && shaded(callText(step.call), input, "call", textsOf({ call: step.call }));
  if (step.text === undefined) return box("said", `Called: ${tag}`, call);
  const output = step.text ? shaded(step.text, input, "output") : pre("(no output)", "output");
  return step.observed ? observed(tag, call, output) : box("said", `Reported, not observed: ${tag}`, call, output);
}

function systemStep(step) {
  const asJson = (title, value) => fold(title, () => pre(JSON.stringify(value, null, 2)));
  const names = step.tools.map((tool) => tool.name).join(", ");
  const extras = [names && asJson(`Tools: ${names}`, step.tools), step.schema && asJson("Reply schema", step.schema)];
  return box("given", `System prompt for ${step.model}`, pre(step.system), extras);
}

function stepOf(step, speaker, input) {
  if (step.role === "note") return caption(step.text);
  if (step.role === "tool") return toolStep(step, input);
  if (step.role === "user") return box("given", `Sent to ${speaker}`, shaded(step.text, input));
  if (step.role === "assistant") return said(speaker, shaded(step.text, input));
  return systemStep(step);
}

function textsOf(step) {
  const given = step.call?.[1] ?? "";
  const values = typeof given === "string" ? [given] : Object.values(given);
  return [step.text, ...values].filter((value) => typeof value === "string");
}

// One line that opens to the whole step.
function foldedStep(step, number, input) {
  const gist = step.call ? callText(step.call) : step.text;
  const title = [
    element("span", { className: "caption" }, `${number} ${{ assistant: "agent" }[step.role] ?? step.role}`),
    element("span", { className: "gist" }, gist.slice(0, 300)),
    step.role === "tool" && step.exit_code !== 0 && element("span", { className: "caption" }, callOutcome(step)),
    input && omissionBadge(omitted(textsOf(step), input)),
  ];
  return fold(title, () => stepOf(step, "the agent", input), { className: "line" });
}

function transcriptPanel(steps, input) {
  const folds = steps.map((step, at) => Object.assign(foldedStep(step, at + 1, input), { id: `step-${at}` }));
  if (steps.length <= SHORT_TRANSCRIPT) folds.forEach((each) => each.unfold());
  const title = `The whole transcript: ${counted(steps.length, "step")}`;
  return panel("transcript", title, omissionCount(folds, "step", input), buttons(foldingButtons(folds)), folds);
}

function actionsPanel(steps) {
  const calls = steps.filter((step) => step.role === "tool");
  const earlier = calls.slice(0, -LATEST_CALLS);
  const unanswered = calls.filter((step) => step.text === undefined).length;
  const showEarlier = () => earlier.map((step) => foldedStep(step, steps.indexOf(step) + 1));
  return panel(
    "actions",
    "What was observed",
    calls.length === 0 && caption("The transcript holds no tool call."),
    calls.length > 0 && !calls.some((step) => step.observed) && caption("The harness saw none of these calls run."),
    unanswered > 0 && caption(`No result was recorded for ${counted(unanswered, "call")}.`),
    earlier.length > 0 && fold(`${earlier.length} earlier of ${calls.length} tool calls`, showEarlier),
    calls.slice(-LATEST_CALLS).map((step) => toolStep(step)),
  );
}
