// Pan and zoom a board by dragging, pinching, Ctrl and the wheel, double-clicking or the keys.

export const ZOOM_STEP = 1.6;
export const ARROWS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

const ZOOM_KEYS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
const KEY_PIXELS = 80;

/** Calls `drag(down, right)` with pixels, and `zoom(factor, anchor)` with a cell or null. */
export function listenForGestures(board, { drag, zoom }) {
  const pointers = new Map();
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

  board.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointers.set(event.pointerId, event);
    board.setPointerCapture(event.pointerId);
  });
  for (const end of ["pointerup", "pointercancel"]) {
    board.addEventListener(end, ({ pointerId }) => pointers.delete(pointerId));
  }
  board.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, event);
    if (other) zoom(distance(event, other) / distance(before, other), board.cellAt(other));
    else drag(event.clientY - before.clientY, event.clientX - before.clientX);
  });

  board.addEventListener("dblclick", (event) => zoom(ZOOM_STEP, board.cellAt(event)));
  // A pinch on a touchpad arrives in this form too. The wheel alone scrolls the page.
  board.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 200), board.cellAt(event));
  });
  board.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (ARROWS[event.key]) drag(...ARROWS[event.key].map((way) => -way * KEY_PIXELS));
    else if (ZOOM_KEYS[event.key]) zoom(ZOOM_KEYS[event.key]);
    else return;
    event.preventDefault();
  });
}
