// The server's film of a window, as scenes for draw.js. The first player is the viewer.

import { cellsOf } from "../../play/board/draw.js";

export function scenesOf({ rows, frames }) {
  let cells = rows.map(cellsOf);
  return frames.map(({ sight, players, changes = [], beams = [], score = 0, pair = [] }) => {
    cells = cells.map((line) => [...line]);
    for (const [row, column, code] of changes) cells[row][column] = code;
    const figures = players.map(([name, row, column, facing, frozen], index) => ({
      name,
      cell: [row, column],
      facing,
      frozen,
      own: index === 0,
    }));
    return { rows: cells, sight, players: figures, beams, score, pair };
  });
}
