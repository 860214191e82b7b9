// A gridworld as SVG, from a seat's partial view or from above. It needs no stylesheet.
//
//   const board = new Board(game);                // its name, for tiles of its own
//   parent.append(board.node);
//   board.draw({
//     rows: ["..r0,,", "??~~S1"],                 // strings, or lists of two-character cells
//     players: [{ name: "A", cell: [0, 0], facing: "east", own: true, frozen: false }],
//     beams: [[0, 1]],                            // optional: the cells that shots cover
//     sight: [0, 0, 1, 1],                        // optional: top, left, bottom and right of
//   });                                           //   the view. The rest is dimmed, as remembered.
//
// Drawing again changes only what differs, and players glide there in `board.glideMs`.

import { INK, lettering, SIDE, square, svg, tile, UNSEEN } from "./tiles.js";

const MARGIN = 15;
const DEGREES = { north: 0, east: 90, south: 180, west: 270 };
const still = matchMedia("(prefers-reduced-motion: reduce)");

const centre = ([row, column]) => [(column + 0.5) * SIDE, (row + 0.5) * SIDE];
const at = (cell, ...shapes) => svg("g", { transform: `translate(${centre(cell)})` }, ...shapes);
export const cellsOf = (row) => (typeof row === "string" ? row.match(/../g) : row);

export class Board {
  node = svg("svg", { role: "img", width: "100%", class: "gridworld" });
  glideMs = 300;
  #world;
  #size = [0, 0];
  #cells = [];
  #figures = new Map();
  #layers = {
    cells: svg("g"),
    veil: svg("g"),
    beams: svg("g"),
    players: svg("g"),
    marks: svg("g"),
  };

  constructor(world) {
    this.#world = world;
  }

  draw({ rows, players = [], beams = [], sight = null }) {
    const codes = rows.map(cellsOf);
    if (String(this.#size) !== String([codes.length, codes[0].length])) this.#layOut(codes);
    codes.forEach((line, row) =>
      line.forEach((code, column) => {
        const cell = this.#cells[row][column];
        if (cell.dataset.code === code) return;
        cell.dataset.code = code;
        cell.replaceChildren(...tile(code, this.#world));
      }),
    );
    this.#layers.veil.replaceChildren(...(sight ? this.#veil(codes, sight) : []));
    this.#layers.beams.replaceChildren(...beams.map((cell) => at(cell, flash())));
    this.#place(players);
  }

  /** Outline cells, each given as `[cell, colour]`. */
  mark(marks) {
    const ring = (stroke, width) => square("none", { stroke, "stroke-width": width }, SIDE);
    const drawn = marks.map(([cell, colour]) => at(cell, ring("#fff", 5), ring(colour, 2.5)));
    this.#layers.marks.replaceChildren(...drawn);
  }

  /** The cell under a pointer event, or null. */
  cellAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      this.node.getScreenCTM().inverse(),
    );
    const [row, column] = [Math.floor(y / SIDE), Math.floor(x / SIDE)];
    return this.#cells[row]?.[column] ? [row, column] : null;
  }

  #layOut(codes) {
    const [height, width] = (this.#size = [codes.length, codes[0].length]);
    const box = [-MARGIN, -MARGIN, width * SIDE + MARGIN + 2, height * SIDE + MARGIN + 2];
    this.node.setAttribute("viewBox", box.join(" "));
    this.#cells = codes.map((line, row) => line.map((_, column) => at([row, column])));
    this.#layers.cells.replaceChildren(...this.#cells.flat());
    const number = (cell, n) => at(cell, lettering(n, "#566261", 9));
    const rulers = svg("g", { "aria-hidden": "true" }, [
      ...codes.map((_, row) => number([row, -0.85], row)),
      ...codes[0].map((_, column) => number([-0.8, column], column)),
    ]);
    this.node.replaceChildren(rulers, ...Object.values(this.#layers));
  }

  #veil(codes, [top, left, bottom, right]) {
    const remembered = codes.flatMap((line, row) =>
      line.map((code, column) => {
        const seen = row >= top && row <= bottom && column >= left && column <= right;
        const corner = `M${column * SIDE} ${row * SIDE}`;
        return seen || code === UNSEEN ? "" : `${corner}h${SIDE}v${SIDE}h-${SIDE}z`;
      }),
    );
    const [width, height] = [(right - left + 1) * SIDE, (bottom - top + 1) * SIDE];
    const edge = { fill: "none", stroke: INK, "stroke-width": 1.25, rx: 3 };
    return [
      svg("path", { d: remembered.join(""), ...VEIL }),
      svg("rect", { x: left * SIDE, y: top * SIDE, width, height, ...edge }),
    ];
  }

  #place(players) {
    for (const [name, node] of this.#figures) {
      if (players.some((player) => player.name === name)) continue;
      node.remove();
      this.#figures.delete(name);
    }
    for (const player of players) {
      const known = this.#figures.get(player.name);
      const node = known ?? this.#layers.players.appendChild(svg("g"));
      const [row, column] = known ? known.dataset.cell.split(",") : [];
      const stepped = Math.abs(row - player.cell[0]) + Math.abs(column - player.cell[1]) <= 1;
      const [x, y] = centre(player.cell);
      node.style.transition = stepped && !still.matches ? `transform ${this.glideMs}ms linear` : "";
      node.style.transform = `translate(${x}px, ${y}px)`;
      Object.assign(node.dataset, { player: player.name, cell: player.cell });
      node.replaceChildren(...figure(player));
      this.#figures.set(player.name, node);
    }
  }
}

const VEIL = { fill: "#48534f", "fill-opacity": 0.42 };

function flash() {
  return [square("#fff3a8", { "fill-opacity": 0.55, stroke: "#c25700", "stroke-width": 2 }, 21)];
}

function figure({ name, facing = "north", own, frozen }) {
  const [fill, ink] = frozen ? ["#dff1fb", INK] : own ? ["#0a4642", "#fff"] : ["#fff", INK];
  const edge = { stroke: own && !frozen ? "#fff" : INK, "stroke-width": 1.5 };
  const nose = { d: "M-6.5-7L0-15L6.5-7z", transform: `rotate(${DEGREES[facing]})` };
  return [
    svg("path", { ...nose, fill: INK, stroke: "#fff" }),
    svg("circle", { r: own ? 10.5 : 9.5, fill, ...edge, ...(frozen && { "stroke-dasharray": 3 }) }),
    lettering(name, ink, 12),
  ];
}

/** A small picture for a legend: of `{code}`, `{code, remembered}`, `{player}` or `{beam}`. */
export function sample(world, { code = "..", remembered, player, beam }) {
  return svg(
    "svg",
    { viewBox: "-15 -15 30 30", width: 28, height: 28, "aria-hidden": "true" },
    tile(code, world),
    remembered && square(VEIL.fill, VEIL),
    beam && flash(),
    player && figure(player),
  );
}
