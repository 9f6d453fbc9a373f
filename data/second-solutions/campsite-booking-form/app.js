const POUNDS_PER_GUEST_NIGHT = 12;
const DAY_MS = 24 * 60 * 60 * 1000;
const byId = (id) => document.getElementById(id);

byId("booking").addEventListener("submit", (event) => {
  event.preventDefault();
  // valueAsNumber is midnight UTC, so clock changes do not affect the count.
  const nights = (byId("departure").valueAsNumber - byId("arrival").valueAsNumber) / DAY_MS;
  const guests = byId("guests").valueAsNumber;

  const errors = { email: "", arrival: "", departure: "", guests: "" };
  if (!/^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/.test(byId("email").value.trim())) {
    errors.email = "Enter an email address like name@example.org.";
  }
  if (!byId("arrival").value) errors.arrival = "Enter your arrival date.";
  if (!byId("departure").value) errors.departure = "Enter your departure date.";
  else if (nights < 1 || nights > 14) errors.departure = "Departure must be 1 to 14 nights after arrival.";
  if (!Number.isInteger(guests) || guests < 1 || guests > 6) {
    errors.guests = "Enter a whole number of guests from 1 to 6.";
  }

  for (const [id, message] of Object.entries(errors)) {
    if (message) byId(id).setAttribute("aria-invalid", "true");
    else byId(id).removeAttribute("aria-invalid");
    byId(`${id}-error`).textContent = message;
    byId(`${id}-error`).classList.toggle("shown", Boolean(message));
  }

  const firstWrong = Object.keys(errors).find((id) => errors[id]);
  const confirmation = byId("confirmation");
  confirmation.hidden = Boolean(firstWrong);
  if (firstWrong) {
    confirmation.textContent = "";
    byId(firstWrong).focus();
    return;
  }
  const price = (nights * guests * POUNDS_PER_GUEST_NIGHT).toFixed(2);
  confirmation.textContent = `${nights} ${nights === 1 ? "night" : "nights"}, £${price}`;
});
