const STORAGE_KEY = "basket";
const DELIVERY_PENCE = 395;
const FREE_DELIVERY_FROM_PENCE = 3000;

const basket = loadBasket();

function loadBasket() {
  const loaded = Object.create(null);
  let stored;
  try {
    stored = JSON.parse(localStorage.getItem(STORAGE_KEY));
  } catch {
    return loaded;
  }
  if (!stored || typeof stored !== "object" || Array.isArray(stored)) return loaded;
  for (const product of PRODUCTS) {
    const quantity = stored[product.id];
    if (Number.isFinite(quantity) && quantity >= 1) loaded[product.id] = Math.min(product.stock, Math.floor(quantity));
  }
  return loaded;
}

function saveBasket() {
  const chosen = Object.entries(basket).filter(([, quantity]) => quantity > 0);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(Object.fromEntries(chosen)));
  } catch {
    // Storage is blocked or full: the basket still works until the page is closed.
  }
}

function money(pence) {
  return `£${(pence / 100).toFixed(2)}`;
}

function render() {
  let subtotal = 0;
  for (const product of PRODUCTS) {
    const quantity = basket[product.id] ?? 0;
    document.querySelector(`[data-id="${product.id}"] output`).textContent = quantity;
    subtotal += quantity * product.pence;
  }
  document.querySelector("#subtotal").textContent = money(subtotal);
  const empty = Object.values(basket).every((quantity) => quantity === 0);
  const delivery = empty || subtotal >= FREE_DELIVERY_FROM_PENCE ? 0 : DELIVERY_PENCE;
  document.querySelector("#delivery").textContent = money(delivery);
  document.querySelector("#total").textContent = money(subtotal + delivery);
}

function change(product, step) {
  basket[product.id] = Math.min(product.stock, Math.max(0, (basket[product.id] ?? 0) + step));
  saveBasket();
  render();
}

for (const product of PRODUCTS) {
  const line = document.querySelector("#line").content.firstElementChild.cloneNode(true);
  line.dataset.id = product.id;
  line.querySelector("span").textContent = `${product.name}, ${money(product.pence)}`;
  line.querySelector("[data-action=add]").addEventListener("click", () => change(product, 1));
  line.querySelector("[data-action=remove]").addEventListener("click", () => change(product, -1));
  document.querySelector("#products").append(line);
}

document.querySelector("#clear").addEventListener("click", () => {
  for (const id of Object.keys(basket)) delete basket[id];
  saveBasket();
  render();
});
render();
