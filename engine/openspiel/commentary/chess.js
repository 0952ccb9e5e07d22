// Draws a chess board from its FEN, with the last move marked. Black sees it from its own side.
"use strict";

// The squares that an action leaves and reaches. OpenSpiel counts ranks from the mover's side.
function squaresOfMove(id, isWhite, kingFile) {
  const [LONG_CASTLING, SHORT_CASTLING, MOVES_PER_SQUARE] = [4672, 4673, 73];
  const named = (file, rank) => "abcdefgh"[file] + (isWhite ? rank + 1 : 8 - rank);
  if (id === LONG_CASTLING) return [named(kingFile ?? 2, 0), named(2, 0)];
  if (id === SHORT_CASTLING) return [named(kingFile ?? 6, 0), named(6, 0)];
  const line = (x, y) => [-7, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7].map((far) => [x * far, y * far]);
  const underpromotions = Array(3).fill([[0, 1], [1, 1], [-1, 1]]).flat();
  const leaps = [[-2, -1], [-2, 1], [-1, -2], [-1, 2], [2, -1], [2, 1], [1, -2], [1, 2]];
  const [x, y] = [underpromotions, line(0, 1), line(1, 0), line(1, 1), line(1, -1), leaps].flat()[id % MOVES_PER_SQUARE];
  const from = Math.floor(id / MOVES_PER_SQUARE);
  const [file, rank] = [from >> 3, from % 8];
  return [named(file, rank), named(file + x, rank + y)];
}

// The ranks of a FEN from 1 to 8, with a space for each empty square.
function ranksOfFen(fen) {
  return fen.split(" ")[0].split("/").reverse().map((rank) => rank.replace(/\d/g, (empty) => " ".repeat(empty)));
}

function clicks(setup, view, action) {
  const [ranks, isWhite] = [ranksOfFen(view.observation), view.observation.includes(" w ")];
  return squaresOfMove(action.id, isWhite, isWhite ? ranks[0].indexOf("K") : ranks[7].indexOf("k"));
}

function draw(setup, view, { svg, text }, seat) {
  const [SIZE, EDGE] = [68, 26];
  const [BLACK, KING_FILE] = [0, 4];
  const FOOT = "M-21 27v-4q0-4 4-4h34q4 0 4 4v4z";
  const ball = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
  // Each piece's name, and its shapes from back to front. Fonts differ too much to use their pieces.
  const PIECES = {
    p: ["pawn", "M-13 19Q-5 9-5-2H5Q5 9 13 19z", ball(0, -14, 9), "M-10-6h20v5h-20z"],
    r: ["rook", "M-13 19l2-28h22l2 28z", "M-17-24h8v6h5v-6h8v6h5v-6h8v11l-5 5h-24l-5-5z"],
    n: ["knight", "M-13 19Q-13 8-1-3l-8 2-7 6-7-5 2-6 9-12 1-9 7 5Q21-21 17 19z", "M-9-11l2-2"],
    b: ["bishop", "M-11 19l5-11H6l5 11z", "M-8 8Q-22-6 0-22 22-6 8 8z", ball(0, -25, 3.5), "M0-11v12M-5-5H5"],
    q: ["queen", "M-15 19l-9-34L-12 2l3-24L0 0l9-22 3 24 12-17-9 34z", ...[[-24, -16], [-9, -24], [9, -24], [24, -16]].map(([x, y]) => ball(x, y, 3.5))],
    k: ["king", "M-2.5-30h5v5h5v5h-5v16h-5v-16h-5v-5h5z", "M-14 19C-32-2-17-19 0-6 17-19 32-2 14 19z", "M0-6v18M-15 12h30"],
  };
  const [, turn, , , , moveNumber] = view.observation.split(" ");
  const ranks = ranksOfFen(view.observation);
  const eight = [...Array(8).keys()];
  const across = (file) => EDGE + SIZE * ((seat === BLACK ? 7 - file : file) + 0.5);
  const down = (rank) => SIZE * ((seat === BLACK ? rank : 7 - rank) + 0.5);

  function lastMove() {
    // In Chess960, the first action chooses the back ranks, and a king may castle from any file.
    const is960 = /chess960=true/i.test(setup.game);
    const last = view.information_state.match(/\d+/g)?.slice(is960 && !setup.start_position ? 1 : 0).at(-1);
    return last ? squaresOfMove(Number(last), turn === "b", is960 ? null : KING_FILE) : [];
  }

  function piece(letter, square) {
    const [name, ...shapes] = PIECES[letter.toLowerCase()];
    const [colour, fill, stroke] = letter < "a" ? ["White", "#fff", "#1a1e27"] : ["Black", "#23262e", "#000"];
    const isPale = (d) => colour === "Black" && !d.endsWith("z"); // An open path is a detail.
    return svg("g", { fill, stroke, "stroke-width": 2, "stroke-linejoin": "round", "stroke-linecap": "round" },
      svg("title", {}, `${colour} ${name} on ${square}`),
      [...shapes, FOOT].map((d) => svg("path", { d, ...(isPale(d) && { stroke: "#c9ccd4" }) })));
  }

  const marked = lastMove();

  function square(file, rank) {
    const [name, letter] = ["abcdefgh"[file] + (rank + 1), ranks[rank][file]];
    const shape = { x: -SIZE / 2, y: -SIZE / 2, width: SIZE, height: SIZE, "shape-rendering": "crispEdges" };
    return svg("g", { transform: `translate(${across(file)} ${down(rank)})` },
      svg("rect", { ...shape, fill: (file + rank) % 2 ? "#ecdcbc" : "#b08a62", "data-spot": name }),
      marked.includes(name) && svg("rect", { ...shape, fill: "#f2d22e", opacity: 0.55 }, svg("title", {}, `Last move: ${name}`)),
      letter !== " " && piece(letter, name));
  }

  const quiet = { fill: "var(--muted)", "font-size": 17 };
  return svg("svg", { viewBox: "0 0 580 604" },
    eight.map((file) => eight.map((rank) => square(file, rank))),
    eight.map((n) => [text(across(n), 8 * SIZE + 14, "abcdefgh"[n], quiet), text(EDGE / 2, down(n), n + 1, quiet)]),
    text(EDGE, 588, `Move ${moveNumber}, ${turn === "w" ? "White" : "Black"}'s turn`, { "text-anchor": "start", "font-size": 18 }));
}
