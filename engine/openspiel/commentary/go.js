// Draws a Go board from OpenSpiel's text, with a ring on the last stone that was played.
"use strict";

// An action's name is like "B d4".
function clicks(setup, view, action) {
  return action.name.endsWith("PASS") ? [] : [action.name.slice(2).toUpperCase()];
}

function draw(setup, view, { svg, text }) {
  const [EDGE, WIDTH] = [28, 546];
  const LETTERS = "ABCDEFGHJKLMNOPQRST";
  const STONES = { X: ["Black", "#1d2027", "#fff"], O: ["White", "#fdfdfa", "#1d2027"] };
  const rows = [...view.observation.matchAll(/^ ?\d+ ([+XO]+)$/gm)].map((found) => found[1]).reverse();
  const [, komi, turn] = view.observation.match(/komi=([^,]+), to_play=(.)/);
  const moves = view.information_state.match(/\d+/g)?.map(Number) ?? [];
  const size = rows.length;
  const gap = WIDTH / size;
  const lines = [...rows.keys()];
  const across = (column) => EDGE + gap * (column + 0.5);
  const down = (row) => WIDTH - gap * (row + 0.5);

  function grid() {
    const line = (n) => `M${across(0)} ${down(n)}H${across(size - 1)}M${across(n)} ${down(0)}V${down(size - 1)}`;
    const inset = size > 11 ? 3 : 2;
    const stars = size < 7 ? [] : [inset, ...(size % 2 && size > 7 ? [(size - 1) / 2] : []), size - 1 - inset];
    return [
      svg("rect", { x: EDGE, width: WIDTH, height: WIDTH, rx: 6, fill: "#dcb56c" }),
      svg("path", { d: lines.map(line).join(""), stroke: "#5c4620", "stroke-width": 1.2 }),
      stars.map((row) => stars.map((column) => svg("circle", { cx: across(column), cy: down(row), r: 3.5, fill: "#5c4620" }))),
    ];
  }

  function point(row, column) {
    const name = LETTERS[column] + (row + 1);
    const [colour, fill, ring] = STONES[rows[row][column]] ?? [];
    const isLast = moves.at(-1) === row * size + column;
    return svg("g", { transform: `translate(${across(column)} ${down(row)})` },
      colour && svg("title", {}, `${colour} on ${name}${isLast ? ", the last move" : ""}`),
      svg("circle", { r: gap * 0.47, fill: fill ?? "none", stroke: colour ? "#1d2027" : "none", "data-spot": name }),
      isLast && svg("circle", { r: gap * 0.24, fill: "none", stroke: ring, "stroke-width": 2.5 }));
  }

  const [next, other] = turn === "B" ? ["Black", "White"] : ["White", "Black"];
  const status = moves.at(-1) === size * size ? `${other} passed` : `${next}'s turn`;
  const quiet = { fill: "var(--muted)", "font-size": 16 };
  return svg("svg", { viewBox: "0 0 580 604" },
    grid(),
    lines.map((row) => lines.map((column) => point(row, column))),
    lines.map((n) => [text(across(n), WIDTH + 14, LETTERS[n], quiet), text(EDGE / 2, down(n), n + 1, quiet)]),
    text(EDGE, 588, status, { "text-anchor": "start", "font-size": 18 }),
    text(EDGE + WIDTH, 588, `Komi ${komi}`, { ...quiet, "text-anchor": "end" }));
}
