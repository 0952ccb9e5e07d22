// Draws Cops and Robbers Dice as a race, in which each seat runs from its points down to 0.
"use strict";

function draw(setup, view, { svg, text, token, die, words }) {
  const TEAMS = [
    { name: "Robbers", seats: [0, 2], top: 50 },
    { name: "Cops", seats: [1, 3], top: 196 },
  ];
  const [START, FINISH] = [44, 486];
  const most = Math.max(...setup.points);
  const along = (points) => FINISH - (points / most) * (FINISH - START);
  const start = { "text-anchor": "start" };
  const quiet = { fill: "var(--muted)" };

  function course() {
    const marks = Array.from({ length: Math.floor(most / 10) + 1 }, (_, tens) => tens * 10);
    const square = (_, n) => svg("rect", { x: FINISH + (n % 2) * 7, y: 36 + n * 7, width: 7, height: 7 });
    return [
      marks.map((points) => [
        text(along(points), 20, points, { ...quiet, "font-size": 16 }),
        svg("path", { d: `M${along(points)} 36V330`, stroke: "var(--line)" }),
      ]),
      Array.from({ length: 42 }, square),
    ];
  }

  function lane(seat, y) {
    const [from, now] = [along(setup.points[seat]), along(view.points[seat])];
    const line = { "stroke-width": 12, "stroke-linecap": "round" };
    const isNext = seat === view.seat && view.phase !== "PHASE_OVER";
    const tokens = view.tokens[seat];
    return [
      svg("path", { d: `M${from} ${y}H${FINISH - 6}`, stroke: "var(--line)", opacity: 0.6, ...line }),
      svg("path", { d: `M${from} ${y}H${now}`, stroke: `var(--seat-${seat})`, opacity: 0.45, ...line }),
      isNext && svg("circle", { cx: now, cy: y, r: 20, fill: "none", stroke: "var(--ink)", "stroke-width": 2 }),
      svg("g", { "data-spot": `runner ${seat}` }, token(now, y, seat, 16)),
      text(574, setup.rerolls > 0 ? y - 8 : y, view.points[seat], { "text-anchor": "end", "font-size": 22, "font-weight": 700 }),
      setup.rerolls > 0 && text(574, y + 14, `${tokens} token${tokens === 1 ? "" : "s"}`, { "text-anchor": "end", "font-size": 16, ...quiet }),
    ];
  }

  function team({ name, seats, top }) {
    const total = ({ points }) => seats.reduce((sum, seat) => sum + points[seat], 0);
    const halo = { stroke: "var(--card)", "stroke-width": 8, "paint-order": "stroke" };
    return [
      svg("text", { x: 24, y: top + 12, "font-size": 16, ...halo, ...quiet },
        svg("tspan", { fill: "var(--ink)", "font-size": 19, "font-weight": 700 }, name),
        svg("tspan", { dx: 10 }, `${total(view)} to go, ${total(setup) - total(view)} of ${total(setup)} deducted`)),
      seats.map((seat, index) => lane(seat, top + 48 + index * 50)),
    ];
  }

  function table(y) {
    const thrown = view.last_throw;
    const state = view.phase === "PHASE_OVER" ? words(view.ending) : view.turns ? `Turn ${view.turns}` : "Opening";
    return [
      text(24, y, state, { ...start, "font-size": 19, "font-weight": 700 }),
      thrown && [token(204, y, thrown.seat, 14), text(226, y, "threw", { ...start, "font-size": 16 }), svg("g", { "data-spot": "die" }, die(312, y, thrown.die, 58))],
      view.previous > 0 && [text(510, y, "Last to count", { "text-anchor": "end", "font-size": 16, ...quiet }), die(540, y, view.previous)],
    ];
  }

  return svg("svg", { viewBox: "0 0 580 424" }, course(), TEAMS.map(team), table(380));
}

function clicks(setup, view, action, seat) {
  return [action.reroll ? "die" : `runner ${seat}`];
}
