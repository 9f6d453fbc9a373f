function savedBasket() {
  try {
    const saved = JSON.parse(localStorage.getItem("basket"));
    const kept = PRODUCTS.filter((product) => Number.isInteger(saved[product.id]) && saved[product.id] > 0);
    return Object.fromEntries(kept.map((product) => [product.id, Math.min(saved[product.id], product.stock)]));
  } catch {
    return {};
  }
}

const basket = savedBasket();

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
  const delivery = subtotal > 0 && subtotal < 3000 ? 395 : 0;
  document.querySelector("#delivery").textContent = money(delivery);
  document.querySelector("#total").textContent = money(subtotal + delivery);
  localStorage.setItem("basket", JSON.stringify(basket));
}

function change(product, step) {
  basket[product.id] = Math.min(product.stock, Math.max(0, (basket[product.id] ?? 0) + step));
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
  render();
});
render();
