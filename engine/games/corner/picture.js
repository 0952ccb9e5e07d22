// Draws the track of Cop's Corner, with each officer's rank and belongings inside it.
"use strict";

function draw(setup, view, { svg, text, token, die, words }) {
  const CELL = 64;
  const side = setup.track.length / 4;
  const size = (side + 1) * CELL;
  const LOOKS = {
    SPACE_START: ["Start", "ink"],
    SPACE_TRAINING: ["Training", "green"],
    SPACE_CRIME_SCENE: ["Crime Scene", "green"],
    SPACE_JAIL: ["Jail", "green"],
    SPACE_COURT: ["Court", "green"],
    SPACE_SPECIAL_ASSIGNMENT: ["Special Assign.", "muted"],
    SPACE_DISPATCH: ["Dispatch", "blue"],
    SPACE_CAR_STOP: ["Car Stop", "muted"],
    SPACE_GOLD_BADGE: ["Gold Badge", "gold"],
    SPACE_SWAT: ["SWAT", "blue"],
  };
  const start = { "text-anchor": "start" };
  const quiet = { fill: "var(--muted)" };

  // A long word is made narrower, not smaller, so that it can be read on a phone.
  const fitted = (word, width) => (word.length * 9 > width ? { textLength: width, lengthAdjust: "spacingAndGlyphs" } : {});

  // The top left corner of a space, clockwise from Start.
  function corner(position) {
    const along = position % side;
    const cells = [[along, 0], [side, along], [side - along, side], [0, side - along]];
    return cells[Math.floor(position / side)].map((cell) => cell * CELL);
  }

  function space(kind, position) {
    const [name, colour] = LOOKS[kind] ?? [words(kind), "red"];
    const tile = { x: 1.5, y: 1.5, width: CELL - 3, height: CELL - 3, rx: 7 };
    const label = { fill: `var(--${colour})`, "font-size": 16, "font-weight": 600 };
    const here = [...view.officers.keys()].filter((seat) => view.officers[seat].position === position);
    const apart = Math.min(25, 38 / Math.max(here.length - 1, 1));
    return svg("g", { transform: `translate(${corner(position)})` },
      svg("rect", { ...tile, "data-spot": position, fill: label.fill, opacity: colour === "muted" ? 0.08 : 0.15 }),
      name.split(" ").map((word, line) => text(CELL / 2, 12 + line * 16, word, { ...label, ...fitted(word, CELL - 7) })),
      position === 0 && svg("path", { d: "M22 28h18m-5-4 5 4-5 4", fill: "none", stroke: "var(--ink)", "stroke-width": 1.5 }),
      here.length === 0 && text(CELL / 2, 50, position, { ...quiet, "font-size": 16 }),
      here.map((seat, n) => token(CELL / 2 + (n - (here.length - 1) / 2) * apart, 49, seat, here.length > 3 ? 11 : 13.5)));
  }

  function officer(shown, seat) {
    const pitch = Math.min(72, 312 / view.officers.length);
    const y = 180 + seat * pitch + (312 - pitch * view.officers.length) / 2 + pitch / 2;
    const isNext = seat === view.seat && view.phase !== "PHASE_OVER";
    const stripe = (_, rank) => svg("path", {
      d: `M${134 + rank * 17} ${y + 5}h10l5 6-5 6h-10l5-6z`,
      fill: rank < shown.rank ? `var(--seat-${seat})` : "none",
      stroke: rank < shown.rank ? "none" : "var(--muted)",
    });
    const duty = (kind, n) => [
      svg("rect", { x: 340 + n * 50, y: y - 14, width: 46, height: 28, rx: 4, fill: "var(--green)" }, svg("title", {}, words(kind))),
      text(363 + n * 50, y, words(kind).slice(0, 5), { fill: "var(--card)", "font-size": 16, ...fitted(words(kind).slice(0, 5), 42) }),
    ];
    const points = setup.top_cop ? ` · ${shown.points} pt` : "";
    return [
      isNext && svg("rect", { x: 82, y: y - 24, width: size - 164, height: 48, rx: 8, fill: "var(--paper)", stroke: "var(--line)" }),
      token(108, y, seat, 15),
      text(134, y - 9, setup.rank_names[shown.rank] + points, { ...start, "font-size": 16, "font-weight": 700, ...fitted(setup.rank_names[shown.rank] + points, 152) }),
      setup.rank_names.slice(1).map(stripe),
      svg("circle", { cx: 310, cy: y, r: 15, fill: "none", stroke: "var(--gold)", "stroke-width": 3 }),
      text(310, y, shown.coins, { "font-size": 16, "font-weight": 700 }),
      shown.duties.map(duty),
    ];
  }

  function table() {
    const thrown = view.last_throw;
    const state = view.phase === "PHASE_OVER" ? "The end" : view.turns ? `Turn ${view.turns}` : "Opening";
    const remark = view.pursuit ? "In pursuit" : view.doubles ? `Doubles in a row: ${view.doubles}` : "";
    const heading = (x, name) => text(x, 172, name, { ...start, ...quiet, "font-size": 16 });
    return [
      text(94, 108, state, { ...start, "font-size": 22, "font-weight": 700 }),
      text(94, 132, remark, { ...start, ...quiet, "font-size": 16 }),
      thrown && [token(360, 114, thrown.seat, 14), thrown.dice.map((face, n) => die(408 + n * 52, 114, face, 44))],
      heading(134, "Rank"),
      heading(288, "Coins"),
      heading(346, "Duty cards"),
    ];
  }

  return svg("svg", { viewBox: `0 0 ${size} ${size}` }, setup.track.map(space), table(), view.officers.map(officer));
}

function clicks(setup, view, { distance }, seat) {
  return distance ? [(view.officers[seat].position + distance) % setup.track.length] : [];
}
