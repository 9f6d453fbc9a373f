const PARTS = [
  { code: "HB-210", name: "Hex bolt M10", price: 12.5 },
  { code: "CB-108", name: "Coach bolt M8", price: 9.2 },
  { code: "WN-006", name: "Wing nut M6", price: 3 },
  { code: "AB-316", name: "Anchor bolt M16", price: 104 },
  { code: "SW-012", name: "Spring washer <M12 only>", price: 2.75 },
  { code: "TR-100", name: "Threaded rod 1 m", price: 7.8 },
];
