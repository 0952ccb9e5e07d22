// Draws the table of The Departed: each seat's cards, equipment and gun, and where it aims.
"use strict";

function draw(setup, view, { svg, text, token, words }) {
  const MIDDLE = [300, 276];
  const [WIDTH, HEIGHT] = [144, 112];
  const FACES = {
    IDENTITY_HONEST: ["H", "var(--blue)"],
    IDENTITY_CROOKED: ["C", "var(--red)"],
    IDENTITY_DETECTIVE: ["D", "var(--blue)", "leader"],
    IDENTITY_MASTERMIND: ["M", "var(--red)", "leader"],
  };
  const SIDES = { SIDE_POLICE: "var(--blue)", SIDE_GANG: "var(--red)", SIDE_SOLO: "var(--gold)" };
  const STAR = "M0 -6l1.7 3.9 4.3.4-3.2 2.9.9 4.2L0 3.2l-3.7 2.2.9-4.2L-6-1.7l4.3-.4z";
  const GUN = "M-14 -7h27v-2h2v8H0l-1 5h-5l-2 8h-8l3-12z";
  const start = { "text-anchor": "start" };
  const quiet = { fill: "var(--muted)", "font-size": 13 };
  const on = ([x, y], ...parts) => svg("g", { transform: `translate(${x} ${y})` }, parts);
  const named = (equipment) => words(equipment).replace("K9", "K-9");

  // A point towards a seat. Seats go clockwise from the bottom, and lie at a reach of 1.
  function around(seat, reach = 1) {
    const angle = (2 * Math.PI * seat) / setup.seats;
    return [MIDDLE[0] - 218 * reach * Math.sin(angle), MIDDLE[1] + 212 * reach * Math.cos(angle)];
  }

  function card({ identity, position, face_up: faceUp, seen_by: seenBy }, seat) {
    const isLookedAt = view.investigated?.seat === seat && view.investigated.position === position;
    const shape = { x: -19, y: -26, width: 38, height: 52, rx: 5 };
    const [letter, colour, isLeader] = FACES[identity] ?? [];
    const ink = faceUp ? "var(--card)" : colour;
    const lying = faceUp ? "face up" : `face down, seen by ${seenBy.join(", ")}`;
    const back = { fill: "var(--card)", stroke: colour, "stroke-width": 1.5, "stroke-dasharray": "4 3" };
    return svg("g", { "data-spot": `card ${seat} ${position}` },
      svg("title", {}, `${letter ? words(identity) : "Unknown"}, ${lying}`),
      isLookedAt && svg("rect", { x: -22, y: -29, width: 44, height: 58, rx: 7, fill: "none", stroke: "var(--gold)", "stroke-width": 3 }),
      letter
        ? [
            svg("rect", { ...shape, ...(faceUp ? { fill: colour } : back) }),
            text(0, isLeader ? 8 : 0, letter, { fill: ink, "font-size": 21, "font-weight": 700 }),
            isLeader && on([0, -13], svg("path", { d: STAR, fill: ink, transform: "scale(1.25)" })),
          ]
        : [
            svg("rect", { ...shape, fill: "var(--muted)", opacity: 0.3 }),
            svg("path", { d: "M-14 -21h28v42h-28zM0 -11l8 11-8 11-8-11z", fill: "none", stroke: "var(--card)", "stroke-width": 1.5 }),
          ]);
  }

  function label(word, index) {
    const fill = { dead: "var(--ink)", wounded: "var(--red)", planted: "var(--gold)" }[word];
    return on([46, -52 + index * 18],
      svg("rect", { x: -33, y: -8, width: 66, height: 16, rx: 8, fill }),
      text(0, 0, word, { fill: "var(--card)", "font-size": 11, "font-weight": 700 }));
  }

  function player(shown, seat) {
    const isActive = seat === view.active && !view.ending;
    const edge = isActive ? { stroke: "var(--ink)", "stroke-width": 2.5 } : { stroke: "var(--line)" };
    const state = shown.dead ? "dead" : shown.wounded in FACES ? "wounded" : "";
    const side = shown.side in SIDES ? words(shown.side) : "?";
    const held = shown.equipment === "EQUIPMENT_UNSPECIFIED" ? "Equipment" : named(shown.equipment);
    const strip = (y, spot) => svg("rect", { x: 4 - WIDTH / 2, y, width: WIDTH - 8, height: 28, fill: "none", "data-spot": spot });
    return on(around(seat),
      svg("rect", { x: -WIDTH / 2, y: -HEIGHT / 2, width: WIDTH, height: HEIGHT, rx: 10, fill: "var(--card)", ...edge }),
      svg("g", { opacity: shown.dead ? 0.45 : 1 },
        token(-54, -39, seat, 12),
        text(-38, -39, side, { ...start, fill: SIDES[shown.side] ?? "var(--muted)", "font-weight": 700 }),
        shown.cards.map((one) => on([(one.position - 1) * 44, 5], card(one, seat)))),
      strip(-53, `seat ${seat}`),
      shown.equipped && [text(0, 44, held, quiet), strip(32, `equipment ${seat}`)],
      [state, shown.planted && "planted"].filter(Boolean).map(label));
  }

  // A point on the table in front of a seat. Guns lie to one side, away from incoming arrows.
  function before(seat, gap, aside) {
    const [x, y] = around(seat).map((coordinate, axis) => coordinate - MIDDLE[axis]);
    const reach = 1 - Math.min((WIDTH / 2 + gap) / Math.abs(x), (HEIGHT / 2 + gap) / Math.abs(y));
    const across = aside / Math.hypot(x, y);
    return [MIDDLE[0] + x * reach + y * across, MIDDLE[1] + y * reach - x * across];
  }

  function gun(shown, seat) {
    if (!shown.armed) return null;
    const [x, y] = before(seat, 32, 20);
    const [u, v] = shown.aim === null ? MIDDLE : before(shown.aim, 8, -14);
    const [length, angle] = [Math.hypot(u - x, v - y), (Math.atan2(v - y, u - x) * 180) / Math.PI];
    const isFiring = seat === view.active && view.phase === "PHASE_SHOT_WINDOW";
    const colour = `var(--seat-${seat})`;
    const line = isFiring ? { "stroke-width": 4.5 } : { "stroke-width": 2, "stroke-dasharray": "6 5" };
    return svg("g", { transform: `translate(${x} ${y}) rotate(${angle})`, fill: colour },
      svg("title", {}, shown.aim === null ? `Seat ${seat} is armed` : `Seat ${seat} aims at seat ${shown.aim}`),
      shown.aim !== null && [
        svg("path", { d: `M22 0H${length - 10}`, stroke: colour, ...line }),
        svg("path", { d: `M${length} 0l-13-7v14z` }),
      ],
      svg("path", { d: GUN, transform: `scale(1.15 ${u < x ? -1.15 : 1.15}) translate(0 4)` }));
  }

  function middle() {
    const winner = view.ending && (view.ending.winner in SIDES ? `Won by: ${words(view.ending.winner)}` : "A draw");
    const spare = (_, n) => on([(n - (view.guns - 1) / 2) * 38, 0], svg("path", { d: GUN, fill: "var(--muted)", opacity: 0.6 }));
    const pile = { x: -80, y: -30, width: 160, height: 60, fill: "none", "data-spot": "guns" };
    const felt = { fill: "var(--green)", "fill-opacity": 0.13, stroke: "var(--line)", "stroke-width": 6 };
    return [
      on(MIDDLE, svg("ellipse", { rx: 220, ry: 208, ...felt }), Array.from({ length: view.guns }, spare), svg("rect", pile)),
      text(12, 20, `Turn ${view.turn}`, { ...start, "font-size": 21, "font-weight": 700 }),
      text(12, 42, winner || (view.anticlockwise ? "anticlockwise" : "clockwise"), { ...start, ...quiet }),
    ];
  }

  function key(y) {
    const small = { x: -9.5, y: -13, width: 19, height: 26, rx: 3 };
    const entry = (identity, n) => on([24 + n * 116, y],
      svg("rect", { ...small, fill: FACES[identity][1] }),
      text(0, 0, FACES[identity][0], { fill: "var(--card)", "font-size": 13, "font-weight": 700 }),
      text(15, 0, words(identity), { ...start, ...quiet }));
    return [
      Object.keys(FACES).map(entry),
      on([500, y],
        svg("rect", { ...small, fill: "none", stroke: "var(--muted)", "stroke-dasharray": "3 2" }),
        text(15, 0, "Face down", { ...start, ...quiet })),
    ];
  }

  return svg("svg", { viewBox: "0 0 600 588" }, middle(), view.players.map(player), view.players.map(gun), key(570));
}

function clicks(setup, view, action, seat) {
  const cards = action.spots.map((spot) => `card ${spot.seat} ${spot.position}`);
  const targets = cards.length || action.seat === null ? cards : [`seat ${action.seat}`];
  if (action.verb === "VERB_ARM") return ["guns"];
  return action.verb === "VERB_USE" ? [`equipment ${seat}`, ...targets] : targets;
}
