const search = document.querySelector("#search");
let sortKey = null;
let direction = 1;

function compare(a, b) {
  const [x, y] = [a[sortKey], b[sortKey]];
  return direction * (sortKey === "price" ? x - y : x.localeCompare(y));
}

function partRow(part) {
  const row = document.createElement("tr");
  for (const text of [part.code, part.name, pounds(part.price)]) row.insertCell().textContent = text;
  return row;
}

function render() {
  const query = search.value.trim().toLowerCase();
  const shown = PARTS.filter((part) => [part.code, part.name].some((text) => text.toLowerCase().includes(query)));
  if (sortKey) shown.sort(compare);
  document.querySelector("tbody").replaceChildren(...shown.map(partRow));
  document.querySelector("#count").textContent = `${shown.length} of ${PARTS.length} parts`;
  document.querySelector("#empty").hidden = shown.length > 0;
}

for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => {
    direction = sortKey === button.dataset.sort ? -direction : 1;
    sortKey = button.dataset.sort;
    render();
  });
}
search.addEventListener("input", render);
render();
