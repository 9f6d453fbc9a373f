const searchBox = document.querySelector("#search");
let sortKey = null;
let descending = false;

function compareParts(a, b) {
  return sortKey === "price" ? a.price - b.price : a[sortKey].localeCompare(b[sortKey], "en");
}

// Not dom.js's tableRow, which would read a name like "<M12 only>" as HTML.
function partRow(part) {
  const row = document.createElement("tr");
  for (const text of [part.code, part.name, pounds(part.price)]) row.insertCell().textContent = text;
  row.cells[1].style.whiteSpace = "pre-wrap";
  return row;
}

function render() {
  const query = searchBox.value.trim().toLowerCase();
  const shown = PARTS.filter((part) => [part.code, part.name].some((text) => text.toLowerCase().includes(query)));
  if (sortKey) shown.sort(compareParts);
  if (descending) shown.reverse();
  document.querySelector("tbody").replaceChildren(...shown.map(partRow));
  document.querySelector("#count").textContent = `${shown.length} of ${PARTS.length} parts`;
  document.querySelector("#empty").hidden = shown.length > 0;
}

for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => {
    descending = sortKey === button.dataset.sort && !descending;
    sortKey = button.dataset.sort;
    render();
  });
}
searchBox.addEventListener("input", render);
render();
