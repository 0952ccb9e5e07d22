// Draws OpenSpiel's Connect Four, with the last disc and any winning line marked.
"use strict";

function clicks(setup, view, action) {
  return [action.id];
}

function draw(setup, view, { svg, text, token }) {
  const CELL = 80;
  const SEATS = { x: 0, o: 1 };
  const rows = view.observation.trim().split("\n");
  const columns = [...rows[0]].map((_, column) => column);
  const needed = Number(setup.game.match(/x_in_row=(\d+)/)?.[1] ?? 4);
  const lastColumn = view.information_state.match(/\d+$/)?.[0];
  const middle = (n) => CELL * (n + 0.5);

  function cell(row, column) {
    const [x, y, seat] = [middle(column), middle(row), SEATS[rows[row][column]]];
    if (seat === undefined) return svg("circle", { cx: x, cy: y, r: 32, fill: "var(--card)" });
    const isLast = String(column) === lastColumn && !(rows[row - 1]?.[column] in SEATS);
    return [token(x, y, seat, 32), isLast && svg("circle", { cx: x, cy: y, r: 35, fill: "none", stroke: "var(--ink)", "stroke-width": 4 })];
  }

  function winningLines(row, column) {
    const isLine = ([x, y]) => [...Array(needed).keys()].every((n) => rows[row + n * y]?.[column + n * x] === rows[row][column]);
    const stroke = { stroke: "var(--ink)", "stroke-width": 10, "stroke-linecap": "round", opacity: 0.75 };
    const line = ([x, y]) => svg("path", { d: `M${middle(column)} ${middle(row)}l${[x, y].map((way) => way * CELL * (needed - 1))}`, ...stroke },
      svg("title", {}, "The winning line"));
    return rows[row][column] in SEATS && [[1, 0], [0, 1], [1, 1], [1, -1]].filter(isLine).map(line);
  }

  const [width, height] = [CELL * columns.length, CELL * rows.length];
  const everyCell = (drawn) => rows.map((_, row) => columns.map((column) => drawn(row, column)));
  return svg("svg", { viewBox: `0 0 ${width} ${height + 36}` },
    svg("rect", { width, height, rx: 14, fill: "var(--line)" }),
    everyCell(cell),
    everyCell(winningLines),
    columns.map((column) => svg("rect", { x: CELL * column, width: CELL, height, fill: "none", "data-spot": column })),
    columns.map((column) => text(middle(column), height + 20, column, { fill: "var(--muted)", "font-size": 20 })));
}
