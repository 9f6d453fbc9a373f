// The pick at other costs. Every answer was worked out beforehand, and waits in a template.

const COST_CHOICES = ["cost", "rate"];

function showCosts(choices) {
  if (!byId("costs")) return;
  const chosen = {};
  for (const name of COST_CHOICES) {
    const select = byId(`choose-${name}`);
    const options = [...select.options];
    const asked = options.find((option) => option.value === choices.get(name));
    chosen[name] = asked ?? options.find((option) => option.defaultSelected);
    chosen[name].selected = true;
    select.onchange = () => goInstead(addressWith({ [name]: select.value }, "answer"));
  }
  const fits = (template) => COST_CHOICES.every((name) => template.dataset[name] === chosen[name].value);
  const { content } = [...document.querySelectorAll("template")].find(fits);
  // A screen reader announces every change here.
  if (content.textContent !== byId("decision").textContent) byId("decision").replaceChildren(content.cloneNode(true));
  byId("other-costs").hidden = Object.values(chosen).every((option) => option.defaultSelected);
}
