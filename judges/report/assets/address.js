// All that the reader has chosen is in the address, as #section?name=value, so it can be shared and Back undoes it.

function currentAddress() {
  const [, section, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  return { section, choices: new URLSearchParams(query) };
}

// The current address with some choices changed. An empty value drops a choice.
function addressWith(changes, section = "episodes") {
  const { choices } = currentAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value) choices.set(name, value);
    else choices.delete(name);
  }
  return choices.size ? `#${section}?${choices}` : `#${section}`;
}

// A list's address, with the reader's costs carried over.
function listAddress(filters) {
  const dropped = [...currentAddress().choices.keys()].filter((name) => !COST_CHOICES.includes(name));
  return addressWith({ ...Object.fromEntries(dropped.map((name) => [name, ""])), ...filters });
}

// Back returns the keyboard to `from`.
function go(address, from = document.activeElement) {
  history.replaceState({ focus: from.id }, "");
  if (address !== location.hash) history.pushState(null, "", address);
  return showAddress();
}

// The same, but Back skips this step.
function goInstead(address) {
  history.replaceState(null, "", address);
  return showAddress();
}
