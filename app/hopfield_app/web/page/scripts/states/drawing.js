// Turns a pointer or the keyboard into strokes on a picture.

const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** Calls `paint(cells)` along each stroke, and `moved(cell)` as the keyboard's cursor comes and goes. */
export function listenForStrokes(canvas, { rows, columns }, paint, moved) {
  const within = (row, column) => ({ row: clamp(row, rows), column: clamp(column, columns) });
  let pointer = null;
  let cursor = within(rows / 2, columns / 2);

  function cellUnder({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    return within((clientY - box.top) / box.height * rows, (clientX - box.left) / box.width * columns);
  }

  canvas.classList.add("editable");
  canvas.tabIndex = 0;
  canvas.role = "application";
  canvas.ariaDescription = canvas.title = "Arrow keys move, Space paints, and Shift paints while moving";
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointer = cellUnder(event);
    moved(null);
    paint([pointer]);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointer) return;
    const next = cellUnder(event);
    paint(line(pointer, next));
    pointer = next;
  });
  canvas.addEventListener("lostpointercapture", () => (pointer = null));
  canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && moved(cursor));
  canvas.addEventListener("blur", () => moved(null));
  canvas.addEventListener("keydown", (event) => {
    const [down, right] = MOVES[event.key] ?? [0, 0];
    if (!down && !right && event.key !== " ") return;
    event.preventDefault();
    cursor = within(cursor.row + down, cursor.column + right);
    moved(cursor);
    if (event.key === " " || event.shiftKey) paint([cursor]);
  });
}

function clamp(place, length) {
  return Math.max(0, Math.min(length - 1, Math.floor(place)));
}

/** A quick pointer skips cells between its events. */
function line(from, to) {
  const steps = Math.max(Math.abs(to.row - from.row), Math.abs(to.column - from.column), 1);
  const along = (axis, step) => Math.round(from[axis] + (to[axis] - from[axis]) * (step + 1) / steps);
  return Array.from(
    { length: steps },
    (_, step) => ({ row: along("row", step), column: along("column", step) }),
  );
}
