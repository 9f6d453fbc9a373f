// Keeps the page in step with its address.

const { views, controls: EXPLAINED_CONTROLS, no_group: NO_GROUP } = await unpack("index");
const hasList = Object.keys(views).length > 0;

async function showList(choices) {
  const address = location.hash;
  const view = [choices.get("view"), "verdicts", "outcomes"].find((name) => Object.hasOwn(views, name));
  const columns = views[view];
  const list = { views, view, columns, choices };
  showFilters(list);
  list.matches = await matchingRows(columns, choices);
  const open = openRow(list);
  const body = open >= 0 && (await episodeOf(rowOf(columns, open), Number(choices.get("step"))));
  if (location.hash !== address) return; // The reader has moved on meanwhile.
  showRows(list);
  if (byId("episode")) showDialog(list, open, body);
}

async function showAddress() {
  const { choices } = currentAddress();
  showCosts(choices);
  for (const link of document.querySelectorAll("nav a")) {
    link.href = addressWith({ open: "", step: "" }, link.dataset.section);
  }
  if (hasList) await showList(choices);
}

// Puts the keyboard where it was when the reader left this address, or else at the section that the address names.
function arrive() {
  if (byId("episode")?.open) return;
  const left = byId(history.state?.focus);
  const section = byId(currentAddress().section);
  if (left) left.focus();
  else if (section) jumpTo(section);
}

async function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const filters = Object.fromEntries(new URLSearchParams(link.hash.split("?")[1]));
  await go(link.matches(".count") ? listAddress(filters) : link.hash, link);
  arrive();
}

document.querySelectorAll("a").forEach((link, number) => (link.id = `link-${number}`));
addEventListener("click", followLink);
addEventListener("hashchange", () => showAddress().then(arrive));
byId("close")?.addEventListener("click", () => byId("episode").close());
if (hasList) watchSearch();
await showAddress();
arrive();
