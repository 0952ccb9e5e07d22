// Draws the town of Inspector Higgins, with its houses and figures.
"use strict";

function draw(setup, view, { svg, text, token, die }) {
  const STEP = 52;
  const MARGIN = 52;
  const ROAD = 26;
  const at = ({ x, y }) => [MARGIN + x * STEP, MARGIN + y * STEP];
  const place = (dot) => at(setup.dots[dot]);
  const on = ([x, y], ...parts) => svg("g", { transform: `translate(${x} ${y})` }, parts);
  const columns = Math.max(...setup.dots.map((dot) => dot.x)) + 1;
  const rows = Math.max(...setup.dots.map((dot) => dot.y)) + 1;
  const [right, bottom] = at({ x: columns - 1, y: rows - 1 });
  const quiet = { fill: "var(--muted)", "font-size": 13 };
  const outline = { stroke: "var(--card)", "stroke-width": 2 };

  function gem(x, y, scale, title = "The treasure") {
    const shape = { d: "M-10 -3l5-6h10l5 6L0 10z", transform: `translate(${x} ${y}) scale(${scale})` };
    return svg("path", { ...shape, fill: "#e8b42a", stroke: "var(--gold)" }, svg("title", {}, title));
  }

  function streets() {
    const ways = setup.dots.flatMap((dot) => dot.neighbours.map((next) => `M${at(dot)}L${place(next)}`));
    const road = { d: ways.join(""), "stroke-linecap": "round" };
    const lawn = { x: MARGIN, y: MARGIN, width: right - MARGIN, height: bottom - MARGIN };
    return [
      svg("rect", { ...lawn, fill: "var(--green)", opacity: 0.13 }),
      svg("path", { ...road, stroke: "var(--line)", "stroke-width": ROAD + 3 }),
      svg("path", { ...road, stroke: "var(--paper)", "stroke-width": ROAD }),
      setup.dots.map((dot, index) => on(at(dot),
        svg("circle", { r: 3.5, fill: "var(--muted)", opacity: 0.6 }),
        svg("circle", { r: STEP / 2 - 2, fill: "none", "data-spot": index }))),
      Array.from({ length: columns }, (_, x) => text(at({ x, y: 0 })[0], 14, String.fromCharCode(97 + x), quiet)),
      Array.from({ length: rows }, (_, y) => text(14, at({ x: 0, y })[1], y + 1, quiet)),
    ];
  }

  // A house stands on the nearest plot that is not a street.
  function plot(dot) {
    const { x, y } = setup.dots[dot];
    const isFree = (cell) => cell.x > 0 && !setup.dots.some((d) => d.x === cell.x && d.y === cell.y);
    const beside = [[0, 1], [-1, 0], [1, 1]].map(([dx, dy]) => ({ x: x + dx, y: y + dy }));
    return at(beside.find(isFree));
  }

  function building(closed) {
    const look = closed ? { fill: "var(--ink)" } : { fill: "var(--card)", stroke: "var(--muted)", "stroke-dasharray": "3 3" };
    return svg("path", { d: "M-17 20V-2h-6L0 -22l9 8v-6h6v11l8 7h-6v22z", "stroke-linejoin": "round", ...look });
  }

  function house(dot, index) {
    const closed = view.unsearched.includes(dot);
    return [
      svg("path", { d: `M${place(dot)}L${plot(dot)}`, stroke: "var(--muted)", "stroke-width": 2, opacity: 0.6 }),
      on(place(dot), svg("circle", { r: 6, fill: "var(--card)", stroke: "var(--ink)", "stroke-width": 2 })),
      on(plot(dot),
        building(closed),
        text(0, 5, index + 1, { fill: closed ? "var(--card)" : "var(--muted)", "font-size": 17, "font-weight": 700 }),
        closed && view.treasure === dot && gem(20, 15, 1.35)),
    ];
  }

  function base(dot, name, colour, labelAt, sign) {
    const yard = { x: -23, y: -23, width: 46, height: 46, rx: 9 };
    return on(place(dot),
      svg("rect", { ...yard, fill: "var(--card)", stroke: colour, "stroke-width": 2 }),
      svg("path", { d: sign, fill: "none", stroke: colour, "stroke-width": 2, "stroke-linejoin": "round", opacity: 0.6 }),
      text(...labelAt, name, { fill: colour, "font-size": 12, "font-weight": 700, "letter-spacing": 1 }));
  }

  function lastMove() {
    if (!view.last?.move) return [];
    const [[x, y], [u, v]] = [place(view.last.move.start), place(view.last.move.end)];
    const bend = [(x + u) / 2 + (v - y) / 5, (y + v) / 2 - (u - x) / 5];
    const stroke = view.last.seat === 0 ? "var(--blue)" : "var(--red)";
    const trail = { fill: "none", stroke, "stroke-width": 3, "stroke-dasharray": "0.1 7", "stroke-linecap": "round" };
    return [
      svg("path", { d: `M${x} ${y}Q${bend} ${u} ${v}`, ...trail }),
      svg("circle", { cx: x, cy: y, r: 11, fill: stroke, opacity: 0.25 }),
    ];
  }

  function robber(title = "A robber") {
    const mask = "M-12 -5q6-3 12 0q6-3 12 0v6q-6 7-12 1q-6 6-12-1zM-9 -1a3.5 2.2 0 1 0 7 0a3.5 2.2 0 1 0-7 0M2 -1a3.5 2.2 0 1 0 7 0a3.5 2.2 0 1 0-7 0";
    return [
      svg("circle", { r: 17, fill: "var(--red)", ...outline }, svg("title", {}, title)),
      svg("path", { d: mask, fill: "var(--card)", "fill-rule": "evenodd" }),
    ];
  }

  function robbers(dot, count, title) {
    return on(place(dot),
      robber(title),
      dot === view.finder && gem(13, 13, 1.2),
      count > 1 && [svg("circle", { cx: 17, cy: -17, r: 10 }), text(17, -17, count, { fill: "var(--card)", "font-weight": 700 })]);
  }

  function prisoners() {
    const count = setup.gang_size - view.robbers.length;
    const bars = { d: "M-9 -21v42M0 -21v42M9 -21v42", stroke: "var(--blue)", "stroke-width": 2 };
    return count > 0 && [robbers(setup.jail, count, `In jail: ${count}`), on(place(setup.jail), svg("path", bars))];
  }

  function inspector() {
    const star = "M0 -11l3.2 7.2 7.8.8-5.8 5.3 1.6 7.7L0 6l-6.8 4 1.6-7.7L-11-3l7.8-.8z";
    return [
      svg("circle", { r: 17, fill: "var(--blue)", ...outline }, svg("title", {}, "The inspector")),
      svg("path", { d: star, fill: "var(--card)" }),
    ];
  }

  function status(y) {
    const start = { "text-anchor": "start", "font-size": 15 };
    return [
      text(38, y, `Round ${view.round}`, { ...start, "font-weight": 700 }),
      text(140, y, `Robbers at large: ${view.robbers.length}`, { ...start, fill: "var(--muted)" }),
      view.dice.length > 0 && [
        token(330, y, view.seat),
        text(347, y, "is to move", start),
        view.dice.map((face, index) => die(456 + index * 38, y, face)),
      ],
    ];
  }

  function key(y) {
    const small = (part, scale) => svg("g", { transform: `scale(${scale})` }, part);
    const entry = (x, sign, name) => on([x, y], sign, text(17, 0, name, { ...quiet, "text-anchor": "start", "font-size": 15 }));
    return [
      entry(16, small(inspector(), 0.75), "Inspector"),
      entry(128, small(robber(), 0.75), "Robber"),
      entry(226, small(building(true), 0.6), "Not searched"),
      entry(366, small(building(false), 0.6), "Searched"),
      entry(476, gem(0, 0, 1.1, ""), "Treasure"),
    ];
  }

  return svg("svg", { viewBox: `0 0 ${right + 40} ${bottom + 110}` },
    streets(),
    setup.houses.map(house),
    base(setup.jail, "JAIL", "var(--blue)", [46, 32], "M-12 -12h24v24h-24zM-6 -12v24M0 -12v24M6 -12v24"),
    base(setup.hideout, "HIDEOUT", "var(--red)", [-60, -30], "M-14 11L0 -13l14 24zM-5 11l5-9 5 9"),
    lastMove(),
    [...new Set(view.robbers)].map((dot) => robbers(dot, view.robbers.filter((other) => other === dot).length)),
    prisoners(),
    on(place(view.inspector), inspector(), view.last?.result === "RESULT_CAUGHT_FINDER" && gem(13, 13, 1.2)),
    status(bottom + 52),
    key(bottom + 90));
}

// The inspector has one figure, so he needs only to say where it goes.
function clicks(setup, view, { start, end }, seat) {
  return seat === 0 ? [end] : [start, end];
}
