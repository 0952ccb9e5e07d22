// Draws a poker table. It reads only OpenSpiel's own text, so a seat's picture shows what it was sent.
"use strict";

function draw(setup, view, { svg, text, token }, viewer) {
  const [WIDTH, TABLE, ROW] = [580, 150, 88];
  const SUITS = { s: "♠", h: "♥", d: "♦", c: "♣" };
  const LEDUC_MONEY = 100;
  const words = `${view.information_state}\n${view.observation}`;
  const found = (pattern) => words.match(pattern)?.[1];
  const numbers = (listed) => listed?.match(/-?\d+/g)?.map(Number);
  const parameter = (name) => numbers(setup.game.match(`[(,]${name}=([^,)]*)`)?.[1]);
  const [count] = parameter("(?:players|numPlayers)") ?? [2];
  const seats = [...Array(count).keys()];
  const rankOf = (number) => "23456789TJQK".slice(-1 - count)[number];
  const onlyOwn = (cards) => seats.map((seat) => (seat === viewer ? cards : cards.map(() => null)));

  // Plays the rounds of betting, each a list of f (fold), c (check or call) and r (raise).
  function bet(rounds, { first, raised, level = 1, stacks = [] }) {
    const [put, folded] = [seats.map(() => level), new Set()];
    const canAct = (seat) => !folded.has(seat) && put[seat] < (stacks[seat] ?? Infinity);
    rounds.forEach((actions, round) => {
      let seat = first(round);
      for (const action of actions) {
        seat = seats.map((later) => (seat + later) % count).find(canAct);
        if (action[0] === "r") level = raised(level, round, action);
        if (action === "f") folded.add(seat);
        else put[seat] = level;
        seat += 1;
      }
    });
    return { put, folded };
  }

  // With nothing hidden the text is like "0 2 pb", and a seat's is like "2pb".
  function kuhn() {
    const [, dealt, moves] = (view.information_state || view.observation).match(/([\d ]+)([pb]*)/);
    const cards = numbers(dealt).map((card) => [rankOf(card)]);
    const opener = moves.indexOf("b");
    const action = (move, n) => (n === opener ? "r" : move === "p" && opener >= 0 && n > opener ? "f" : "c");
    return {
      hands: view.information_state ? onlyOwn(cards[0]) : cards,
      toAct: moves.length < count + Math.max(opener, 0) ? moves.length % count : null,
      ...bet([[...moves].map(action)], { first: () => 0, raised: () => 2 }),
    };
  }

  // A seat's text has fields in brackets. Between hands, and with nothing hidden, it has lines.
  function leduc() {
    const named = (card) => (/suit_isomorphism=true/i.test(setup.game) ? rankOf(card) : rankOf(card >> 1) + "sh"[card % 2]);
    const [shared, ...dealt] = numbers(found(/Cards \(.*\):(.*)/)) ?? [found(/Public: (\d+)/)];
    const own = found(/Private: (\d+)/);
    const actions = (round) => found(`Round ?${round}(?: sequence)?:([^\\]\\n]*)`).match(/\w+/g) ?? [];
    const letter = (action) => "fcr"[action] ?? action[0].toLowerCase();
    const first = () => parameter("starting_player")?.[0] ?? 0;
    const isOver = found(/Pot: (\d+)/) === "0";
    const hand = found(/Hand (?:number: )?(\d+)/);
    return {
      title: hand && `Hand ${Number(hand) + 1}`,
      hands: dealt.length ? dealt.map((card) => [named(card)]) : onlyOwn([own ? named(own) : null]),
      shared: [shared >= 0 ? named(shared) : null],
      toAct: isOver ? null : Number(found(/Player: (\d+)/)),
      gains: isOver && numbers(found(/Money(?: \(.*\))?:([\d ]+)/)).map((money) => money - LEDUC_MONEY),
      ...bet([1, 2].map((round) => actions(round).map(letter)), { first, raised: (level, round) => level + 2 * (round + 1) }),
    };
  }

  function universal() {
    const cards = (listed) => listed.match(/\w\w/g) ?? [];
    const own = found(/Private: (\w*)/);
    const rounds = found(/(?:Sequences: |STATE:\d+:)([^\]:]*)/).split(/[|/]/).map((round) => round.match(/[fcr]\d*/g) ?? []);
    const first = (round) => ((parameter("firstPlayer") ?? [])[round] ?? 1) - 1;
    const isLimit = /betting=limit/.test(setup.game);
    const stacks = isLimit ? [] : parameter("stack") ?? [1200, 1200];
    // The text has the chips that each seat has put in, but not who has folded.
    const { folded } = bet(rounds, { first, stacks, level: 0, raised: (_, __, action) => Number(action.slice(1)) });
    const dealt = cards(found(/(?:Public: |BoardCards )(\w*)/));
    const places = (parameter("numBoardCards") ?? [1]).reduce((sum, more) => sum + more);
    return {
      hands: own ? onlyOwn(cards(own)) : seats.map((seat) => cards(found(`P${seat} Cards: (\\w*)`))),
      shared: Array.from({ length: places }, (_, n) => dealt[n]),
      toAct: Number(found(/(?:Player: |for player )(\d+)/)),
      put: numbers(found(/(?:PlayerContribution|Spent):([^\]]*)/).replace(/P\d+:/g, "")),
      folded,
    };
  }

  function card(x, y, face, isPlace) {
    const shape = { x: -25, y: -34, width: 50, height: 68, rx: 6 };
    const [rank, suit] = face ?? [];
    const ink = { fill: "hd".includes(suit) ? "#bb3b22" : "#1a1e27", "font-size": 27, "font-weight": 700 };
    const blank = isPlace
      ? svg("rect", { ...shape, fill: "none", stroke: "var(--muted)", "stroke-dasharray": "4 4" })
      : [svg("rect", { ...shape, fill: "var(--muted)", opacity: 0.45 }), text(0, 0, "?", { "font-size": 24 })];
    return svg("g", { transform: `translate(${x} ${y})` }, !face ? blank : [
      svg("rect", { ...shape, fill: "#fffefb", stroke: "var(--muted)" }),
      text(0, suit ? -14 : 0, rank, ink),
      // The selector keeps a phone from drawing the suit as an emoji.
      suit && text(0, 15, `${SUITS[suit]}\uFE0E`, ink),
    ]);
  }

  const read = setup.game.startsWith("kuhn") ? kuhn : setup.game.startsWith("universal") ? universal : leduc;
  const { title, hands, shared = [], put, folded, toAct, gains } = read();
  const start = { "text-anchor": "start", "font-size": 19 };
  const end = { "text-anchor": "end", "font-size": 19 };

  function player(seat) {
    const edge = seat === toAct ? { stroke: "var(--ink)", "stroke-width": 2.5 } : { stroke: "var(--line)" };
    const state = folded.has(seat) ? "folded" : seat === toAct ? "to act" : gains?.[seat] > 0 ? `wins ${gains[seat]}` : "";
    return svg("g", { transform: `translate(0 ${TABLE + ROW * (seat + 0.5) + 4})`, role: "group", "aria-label": `Seat ${seat}` },
      svg("rect", { x: 4, y: -40, width: WIDTH - 8, height: 80, rx: 10, fill: "none", ...edge }),
      token(36, 0, seat, 18),
      text(66, 0, state, { ...start, "font-weight": 700 }),
      svg("g", { opacity: folded.has(seat) ? 0.45 : 1 },
        hands[seat].map((face, n) => card(WIDTH / 2 + 56 * (n - (hands[seat].length - 1) / 2), 0, face))),
      text(WIDTH - 20, 0, `put in ${put[seat]}`, end));
  }

  const pot = `Pot: ${put.reduce((sum, chips) => sum + chips)}`;
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${TABLE + ROW * count + 4}` },
    svg("rect", { x: 4, y: 4, width: WIDTH - 8, height: TABLE - 8, rx: 71, fill: "var(--green)", opacity: 0.18 }),
    shared.map((face, n) => card(WIDTH / 2 + 56 * (n - (shared.length - 1) / 2), 58, face, true)),
    text(WIDTH / 2, shared.length ? 120 : TABLE / 2, title ? `${title} · ${pot}` : pot, { "font-size": 22, "font-weight": 700 }),
    seats.map(player));
}
