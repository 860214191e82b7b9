// One trial's recorded frames, and the board at any of them.

const GROUND = "..";
const FACINGS = { n: "north", e: "east", s: "south", w: "west" };
const KEPT_EVERY = 50;

const items = (list) => (list ? list.split(" ") : []);
const numbers = (item) => item.split(":").map(Number);
const copy = (rows) => rows.map((row) => [...row]);

export class Footage {
  #trial;
  #kept = [];
  /** Every kind of cell that comes up. */
  codes = new Set();

  constructor(trial) {
    this.#trial = trial;
    const rows = Array.from({ length: trial.height }, () => Array(trial.width).fill(GROUND));
    trial.frames.forEach((_, index) => {
      this.#change(rows, index);
      if (index % KEPT_EVERY === 0) this.#kept.push(copy(rows));
    });
    this.last = trial.frames.length - 1;
  }

  at(index) {
    const from = Math.floor(index / KEPT_EVERY);
    const rows = copy(this.#kept[from]);
    for (let each = from * KEPT_EVERY + 1; each <= index; each++) this.#change(rows, each);
    const [step, , players, beams] = this.#trial.frames[index];
    return {
      step,
      rows,
      players: items(players).map(player),
      beams: items(beams).map((beam) => numbers(beam).slice(1)),
    };
  }

  /** Top, left, bottom and right of what a player sees. */
  sight({ cell: [row, column], facing }) {
    const [ahead, behind, aside] = numbers(this.#trial.sight);
    const [up, left, down, right] = {
      north: [ahead, aside, behind, aside],
      south: [behind, aside, ahead, aside],
      west: [aside, ahead, aside, behind],
      east: [aside, behind, aside, ahead],
    }[facing];
    return [
      Math.max(row - up, 0),
      Math.max(column - left, 0),
      Math.min(row + down, this.#trial.height - 1),
      Math.min(column + right, this.#trial.width - 1),
    ];
  }

  #change(rows, index) {
    for (const cell of items(this.#trial.frames[index][1])) {
      const [row, column] = numbers(cell);
      this.codes.add(cell.slice(-2));
      if (rows[row]?.[column]) rows[row][column] = cell.slice(-2);
    }
  }
}

function player(item, index) {
  const [seat, row, column, , frozen, points] = numbers(item);
  const name = index < 26 ? String.fromCharCode(65 + index) : String(index + 1);
  const facing = FACINGS[item.split(":")[3]];
  return { seat, name, cell: [row, column], facing, frozen: frozen > 0, points };
}
