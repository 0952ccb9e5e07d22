// Draws Chase from the lines that it shows. The cop is a square and the robber is a circle.
"use strict";

function draw(setup, view, { svg, text }) {
  const rows = view.first_lines.slice(0, -1);
  const [turn, pieces] = view.lines.at(-1).split(": ");
  const [WIDTH, TOP] = [580, 36];
  const size = WIDTH / Math.max(...rows.map((row) => row.length), rows.length);
  const square = (x, y, margin, style) =>
    svg("rect", { x: (x + margin) * size, y: TOP + (y + margin) * size, width: (1 - 2 * margin) * size, height: (1 - 2 * margin) * size, ...style });
  const circle = (x, y, radius, fill) =>
    svg("circle", { cx: (x + 0.5) * size, cy: TOP + (y + 0.5) * size, r: radius * size, fill });
  const shapes = {
    cop: (x, y) => square(x, y, 0.15, { fill: "var(--blue)" }),
    robber: (x, y) => circle(x, y, 0.3, "var(--red)"),
    coin: (x, y) => circle(x, y, 0.13, "var(--gold)"),
  };
  const cell = (mark, x, y) => square(x, y, 0, { fill: mark === "#" ? "var(--muted)" : "none", stroke: "var(--line)" });

  return svg("svg", { viewBox: `0 0 ${WIDTH} ${TOP + rows.length * size}` },
    text(WIDTH / 2, TOP / 2, turn, { "font-size": 18 }),
    rows.flatMap((row, y) => [...row].map((mark, x) => cell(mark, x, y))),
    pieces.split(", ").map((piece) => piece.split(" ")).map(([kind, x, y]) => shapes[kind](+x, +y)));
}
