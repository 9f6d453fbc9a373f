const PARTS = [
  { code: "PV-20", name: "Pipe valve (brass)", price: 21 },
  { code: "EL-15", name: "Elbow <copper> & clip", price: 4.5 },
  { code: "TK-90", name: "Tank valve", price: 110.25 },
  { code: "BP-01", name: "Blanking plug", price: 9 },
];
