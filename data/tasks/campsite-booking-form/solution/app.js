const NIGHTLY_RATE = 12;
const DAY = 24 * 60 * 60 * 1000;
const byId = (id) => document.getElementById(id);

function findErrors(nights, guests) {
  const badStay = !byId("departure").value || nights < 1 || nights > 14;
  return {
    email: /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/.test(byId("email").value) ? "" : "Enter an email address.",
    arrival: byId("arrival").value ? "" : "Choose an arrival date.",
    departure: badStay ? "Choose a date 1 to 14 nights after arrival." : "",
    guests: Number.isInteger(guests) && guests >= 1 && guests <= 6 ? "" : "Enter 1 to 6 guests.",
  };
}

byId("booking").addEventListener("submit", (event) => {
  event.preventDefault();
  const nights = (byId("departure").valueAsNumber - byId("arrival").valueAsNumber) / DAY;
  const guests = Number(byId("guests").value);
  const errors = Object.entries(findErrors(nights, guests));
  for (const [id, error] of errors) {
    const message = byId(`${id}-error`);
    message.textContent = error;
    message.classList.toggle("shown", Boolean(error));
    byId(id).setAttribute("aria-invalid", Boolean(error));
  }
  const firstWrong = errors.find(([, error]) => error);
  byId("confirmation").hidden = Boolean(firstWrong);
  if (firstWrong) {
    byId(firstWrong[0]).focus();
    return;
  }
  const price = (nights * guests * NIGHTLY_RATE).toFixed(2);
  byId("confirmation").textContent = `${nights} ${nights === 1 ? "night" : "nights"}, £${price}`;
});
