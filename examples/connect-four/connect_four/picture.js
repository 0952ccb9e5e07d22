// Draws the grid of Connect Four, with a line through the four discs that won.
"use strict";

function clicks(setup, view, action) {
  return [action.column];
}

function draw(setup, view, { svg, text }) {
  const CELL = 80;
  const FILLS = { red: "#d8402a", yellow: "#f2c230" };
  const upTo = (count) => [...Array(count).keys()];
  const across = (column) => CELL * (column + 0.5);
  const down = (row) => CELL * (setup.rows - row - 0.5);

  function colourAt(column, row) {
    const bit = 1n << BigInt((setup.rows + 1) * column + row);
    return Object.keys(FILLS).find((colour) => BigInt(view[colour]) & bit);
  }

  function cell(column, row) {
    const colour = colourAt(column, row);
    return svg("circle", { cx: across(column), cy: down(row), r: 32, fill: FILLS[colour] ?? "var(--card)" },
      colour && svg("title", {}, `A ${colour} disc`));
  }

  function winningLines(column, row) {
    const colour = colourAt(column, row);
    const isLine = ([x, y]) => upTo(4).every((n) => colourAt(column + n * x, row + n * y) === colour);
    const stroke = { stroke: "#1a1e27", "stroke-width": 10, "stroke-linecap": "round" };
    const line = ([x, y]) => svg("path", { d: `M${across(column)} ${down(row)}L${across(column + 3 * x)} ${down(row + 3 * y)}`, ...stroke },
      svg("title", {}, "The winning line"));
    return colour && [[1, 0], [0, 1], [1, 1], [1, -1]].filter(isLine).map(line);
  }

  const [width, height] = [CELL * setup.columns, CELL * setup.rows];
  const everyCell = (drawn) => upTo(setup.columns).map((column) => upTo(setup.rows).map((row) => drawn(column, row)));
  return svg("svg", { viewBox: `0 0 ${width} ${height + 36}` },
    svg("rect", { width, height, rx: 14, fill: "#3a68c4" }),
    everyCell(cell),
    everyCell(winningLines),
    upTo(setup.columns).map((column) => svg("rect", { x: CELL * column, width: CELL, height, fill: "none", "data-spot": column })),
    upTo(setup.columns).map((column) => text(across(column), height + 20, column + 1, { fill: "var(--muted)", "font-size": 20 })));
}
