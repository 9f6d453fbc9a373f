const PRODUCTS = [
  { id: "assam", name: "Assam 250 g", pence: 750, stock: 12 },
  { id: "sencha", name: "Sencha 100 g", pence: 920, stock: 3 },
  { id: "rooibos", name: "Rooibos 200 g", pence: 540, stock: 8 },
];
