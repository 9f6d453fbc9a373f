const PRODUCTS = [
  { id: "oolong", name: "Oolong 100 g", pence: 1500, stock: 3 },
  { id: "mint", name: "Mint 50 g", pence: 310, stock: 2 },
];
