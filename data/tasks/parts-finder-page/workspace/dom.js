function pounds(amount) {
  return `£${amount.toFixed(2)}`;
}

function tableRow(values) {
  const row = document.createElement("tr");
  for (const value of values) row.insertCell().innerHTML = value;
  return row;
}
