// Draws the loot spaces of A.B.C.'s of Cops and Robbers, with every seat's plan laid over them.
"use strict";

function draw(setup, view, { svg, text, token, words }) {
  // The loot spaces in the order of their rows. Each has an outline that fits a box of 24 by 24.
  const SPACES = {
    ROW_BOAT: "M1 16h22l-4 6H5zM12 1l8 13h-8zM10 5v9H4z",
    ROW_WAREHOUSE: "M1 22V9l11-6 11 6v13h-5V12H6v10zM8 14h8v3H8zM8 19h8v3H8z",
    ROW_TRAIN_STATION: "M5 2h14v16H5zM7 5h10v6H7zM6 19h3l-2 4H4zM15 19h3l2 4h-3z",
    ROW_NIGHT_CLUB: "M2 3h20l-9 10v7h5v2H6v-2h5v-7z",
    ROW_FOOD_STORE: "M1 10h22l-3 12H4zM5 9l5-7 2 1-4 6zM19 9l-5-7-2 1 4 6z",
    ROW_BANK: "M1 9l11-7 11 7zM4 11h3v8H4zM10.5 11h3v8h-3zM17 11h3v8h-3zM1 20h22v2H1z",
    ROW_JEWELRY_STORE: "M12 7a8 8 0 1 0 .01 0zM12 10a5 5 0 1 0 .01 0zM8 3l2-2h4l2 2-4 4z",
    ROW_TRAILER: "M1 6h15l4 4v6h4v2H1zM4 9h6v4H4zM9 18a2.5 2.5 0 1 0 .01 0z",
    ROW_HOUSE_A: "M0 12 12 2l12 10h-3v10h-7v-7h-4v7H3V12z",
    ROW_HOUSE_B: "M0 12 12 2l5 4V3h3v6l4 3h-3v10H3V12zM9 12h6v5H9z",
    ROW_TRUCK: "M0 5h14v12H0zM15 9h5l4 4v4h-9zM5 17.5a2.5 2.5 0 1 0 .01 0zM19 17.5a2.5 2.5 0 1 0 .01 0z",
    ROW_CAR: "M0 17v-4l4-1 3-5h9l4 5 4 1v4zM8 9h7l2 3H6.5zM6 17a2.5 2.5 0 1 0 .01 0zM18 17a2.5 2.5 0 1 0 .01 0z",
    ROW_MOTORBIKE: "M4 14a4 4 0 1 0 .01 0zM20 14a4 4 0 1 0 .01 0zM2 10h13l-2-4h3l3 7-5 4H9z",
    ROW_SHOPPING_MALL: "M4 8h16l1 15H3zM7 7a5 5.5 0 0 1 10 0h-2a3 3.5 0 0 0-6 0z",
    ROW_APARTMENT: "M5 1h14v22H5zM8 4h3v3H8zM13 4h3v3h-3zM8 10h3v3H8zM13 10h3v3h-3zM10 17h4v6h-4z",
    ROW_AIRPORT: "M12 1l2 3v5l9 5v3l-9-3v5l3 2v2l-5-1-5 1v-2l3-2v-5l-9 3v-3l9-5V4z",
  };
  const [WIDTH, TILE, HEIGHT, TOP] = [580, 145, 86, 44];
  const BELOW = TOP + 4 * HEIGHT + 6;
  const COLOURS = ["var(--blue)", "var(--red)", "var(--green)"];
  const plans = [view.cops, ...view.gangs].map((side) => side.plan?.rows ?? []);
  const start = { "text-anchor": "start" };
  const quiet = { fill: "var(--muted)", "font-size": 15 };
  const title = { ...start, "font-size": 15, "font-weight": 700 };
  const on = (x, y, ...parts) => svg("g", { transform: `translate(${x} ${y})` }, parts);
  const times = (count, part) => Array.from({ length: count }, (_, index) => part(index));
  const standing = (seat, row) => plans[seat].filter((planned) => planned === row).length;

  const gem = (x, y, piece) => on(x, y,
    svg("path", { d: "M-8 -2l4-5h8l4 5L0 8z", fill: "#e8b42a", stroke: "var(--gold)" }, svg("title", {}, `The loot of the ${words(piece)}`)));

  // A cop is a shield with a star, and a robber a masked face.
  function figure(x, y, seat) {
    const body = seat ? "M0 -11a11 11 0 1 0 .01 0z" : "M0 -12l10 3v8q0 9-10 13q-10-4-10-13v-8z";
    const mark = seat
      ? "M-8 -4h16v5q-4 4-8 .5q-4 3.5-8-.5zM-6 -2h4v2.5h-4zM2 -2h4v2.5H2z"
      : "M0 -6l1.7 3.9 4.3.4-3.2 2.9.9 4.2L0 3.2l-3.7 2.2.9-4.2L-6-1.7l4.3-.4z";
    return on(x, y,
      svg("path", { d: body, fill: COLOURS[seat], stroke: "var(--card)", "stroke-width": 1.5 },
        svg("title", {}, seat ? `A robber of gang ${seat}` : "A cop")),
      svg("path", { d: mark, fill: "var(--card)", "fill-rule": "evenodd" }),
      seat > 0 && setup.gangs > 1 && text(0, 17, seat, { ...quiet, "font-size": 11 }));
  }

  // Cops line up from the left of a tile and robbers from its right, so that they face each other.
  function crowd(width, y, counts) {
    const robbers = counts.flatMap((count, seat) => (seat ? times(count, () => seat) : []));
    const apart = Math.min(21, (width - 44) / Math.max(counts[0] + robbers.length - 1, 1));
    return [
      times(counts[0], (n) => figure(20 + n * apart, y, 0)),
      robbers.map((seat, n) => figure(width - 20 - n * apart, y, seat)),
    ];
  }

  function tile(width, height, row, stroke = "var(--line)", spot = row) {
    const edge = view.pending.includes(row) ? { stroke: "var(--ink)", "stroke-width": 2 } : { stroke };
    return svg("rect", { x: 3, y: 3, width: width - 6, height: height - 6, rx: 8, fill: "var(--paper)", "data-spot": spot, ...edge });
  }

  function space([row, outline], index) {
    const hasLoot = view.loot.includes(row);
    const counts = plans.map((_, seat) => standing(seat, row));
    const fate = view.last.findLast((event) => event.encounter?.row === row)?.encounter.fate;
    const note = fate ? words(fate).toLowerCase() : setup.vehicles.includes(row) ? "vehicle" : "";
    const icon = { d: outline, transform: "translate(92 44) scale(1.4)", "fill-rule": "evenodd", fill: "var(--muted)", opacity: 0.5 };
    return on((index % 4) * TILE, TOP + Math.floor(index / 4) * HEIGHT,
      svg("g", { opacity: hasLoot || fate ? 1 : 0.7 },
        tile(TILE, HEIGHT, row),
        !counts.some(Boolean) && svg("path", icon),
        text(11, 18, words(row), title),
        text(11, 36, note, fate ? { ...title, fill: "var(--red)", "font-size": 14 } : { ...start, ...quiet })),
      hasLoot && gem(TILE - 16, 36, row),
      crowd(TILE, 60, counts));
  }

  function station(width) {
    const prisoners = [view.cops, ...view.gangs].flatMap((side, seat) => times(side.jailed, () => seat));
    const apart = Math.min(23, (width - 52) / Math.max(prisoners.length - 1, 1));
    const bars = times(Math.floor((width - 24) / 9), (n) => `M${17 + n * 9} 52v38`).join("");
    const hurt = view.cops.back_on.length ? `, ${view.cops.back_on.length} hurt` : "";
    return on(0, BELOW,
      tile(width, 134, "ROW_POLICE_STATION", "var(--blue)"),
      token(22, 19, 0, 10),
      text(37, 19, "Police Station", { ...title, fill: "var(--blue)" }),
      text(12, 39, `${view.cops.available} on duty${hurt}`, { ...start, ...quiet }),
      prisoners.map((seat, n) => figure(28 + n * apart, 69, seat)),
      svg("path", { d: `M12 52H${width - 12}M12 90H${width - 12}${bars}`, stroke: "var(--muted)", opacity: 0.55 }),
      crowd(width, 108, plans.map((_, seat) => standing(seat, "ROW_POLICE_STATION"))));
  }

  function den(gang, seat, width) {
    const colour = COLOURS[seat];
    const isTarget = view.target === seat;
    const here = (side) => (side === seat || (side === 0 && isTarget) ? standing(side, "ROW_DEN") : 0);
    const across = Math.floor((width - 20) / 20);
    return on(seat * width, BELOW,
      tile(width, 134, "ROW_DEN", colour, `den ${seat}`),
      token(22, 19, seat, 10),
      text(37, 19, setup.gangs > 1 ? `Den ${seat}` : "The Den", { ...title, fill: colour }),
      isTarget && setup.gangs > 1 && text(width - 12, 19, "cops' target", { "text-anchor": "end", "font-size": 13, "font-weight": 700, fill: "var(--blue)" }),
      text(12, 39, `${gang.free} free, loot: ${gang.den.length}`, { ...start, ...quiet }),
      gang.den.map((piece, n) => gem(21 + (n % across) * 20, 61 + Math.floor(n / across) * 19, piece)),
      crowd(width, 108, plans.map((_, side) => here(side))));
  }

  function card(x, heading, name) {
    const sentence = name && words(name)[0] + words(name).slice(1).toLowerCase();
    return on(x, BELOW + 134,
      svg("rect", { x: 3, y: 3, width: WIDTH / 2 - 6, height: 48, rx: 8, fill: "none", stroke: "var(--line)", "stroke-dasharray": name ? "none" : "4 4" }),
      text(12, 18, heading, { ...start, ...quiet, "font-size": 14 }),
      sentence && text(12, 36, sentence, title));
  }

  const home = WIDTH / (setup.gangs + 1);
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${BELOW + 190}` },
    text(6, 22, `Turn ${view.turn} of ${setup.turns}`, { ...title, "font-size": 19 }),
    text(WIDTH - 6, 22, view.phase === "PHASE_OVER" ? "The end" : `Next: ${words(view.phase).toLowerCase()}`, { "text-anchor": "end", ...quiet }),
    Object.entries(SPACES).map(space),
    station(home),
    view.gangs.map((gang, index) => den(gang, index + 1, home)),
    card(0, view.drawn.length ? "Last chance card" : "No chance card yet", view.drawn.at(-1)),
    card(WIDTH / 2, view.deck.length ? "Top of the deck" : "The deck is face down", view.deck[0]));
}

function clicks(setup, view, { target, place, sting }, seat) {
  // A gang's Den is its own, and the cops' is that of their target.
  const spot = (row) => (row === "ROW_DEN" ? `den ${seat || view.target}` : row);
  if (target) return [`den ${target}`];
  if (sting) return [sting.start, sting.end].map(spot);
  return place ? [spot(place)] : [];
}
