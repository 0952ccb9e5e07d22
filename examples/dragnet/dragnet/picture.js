// Draws Dragnet. Cops are squares and robbers are circles, so colour is not the only difference.
"use strict";

function draw(setup, view, { svg, text }) {
  const [CELL, MARGIN, TOP] = [16, 8, 40];
  const [width, height] = [setup.width * CELL, setup.height * CELL];
  const at = (cell) => [
    MARGIN + ((cell % setup.width) + 0.5) * CELL,
    TOP + (Math.floor(cell / setup.width) + 0.5) * CELL,
  ];
  const outline = { stroke: "var(--card)", "stroke-width": 1 };

  const cop = ([x, y]) =>
    svg("rect", { x: x - 6, y: y - 6, width: 12, height: 12, rx: 2, fill: "var(--seat-0)", ...outline });
  const robber = ([x, y]) => svg("circle", { cx: x, cy: y, r: 6, fill: "var(--seat-1)", ...outline });
  const bag = ([x, y]) => text(x, y, "$", { fill: "var(--seat-2)", "font-size": 13, "font-weight": 700 });
  const arrest = ([x, y]) =>
    svg("circle", { cx: x, cy: y, r: 11, fill: "none", stroke: "var(--ink)", "stroke-width": 1.5 });

  const columns = Array.from({ length: setup.width + 1 }, (_, x) => `M${MARGIN + x * CELL} ${TOP}v${height}`);
  const rows = Array.from({ length: setup.height + 1 }, (_, y) => `M${MARGIN} ${TOP + y * CELL}h${width}`);
  const label = (shape, x, y, words, style) =>
    [shape([x, y]), text(x + 17, y, words, { "text-anchor": "start", ...style })];
  const [score, key] = [{ "font-size": 18, "font-weight": 700 }, { fill: "var(--muted)" }];
  const bottom = TOP + height + 20;

  return svg("svg", { viewBox: `0 0 ${width + 2 * MARGIN} ${bottom + 18}` },
    label(cop, 20, 20, `Cops ${view.points[0]}`, score),
    label(robber, 180, 20, `Robbers ${view.points[1]}`, score),
    text(MARGIN + width, 20, `Turn ${view.turn} of ${setup.turns}`, { "text-anchor": "end", ...key }),
    svg("path", { d: [...columns, ...rows].join(""), stroke: "var(--line)", "stroke-width": 0.5 }),
    view.bags.map(at).map(bag),
    view.robbers.map(at).map(robber),
    view.cops.map(at).map(cop),
    view.arrests.map(at).map(arrest),
    label(bag, 20, bottom, "Bag: 1 point", key),
    label(arrest, 180, bottom, `Arrest in this turn: ${setup.arrest_points} points`, key));
}
