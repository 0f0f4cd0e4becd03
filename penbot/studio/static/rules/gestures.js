// Pointer and keys on the board, as edits.
const DRAG_PX = 6;
const DOUBLE_MS = 400;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const plus = ([x, y], [dx, dy]) => [x + dx, y + dy];

export function removeSelection(work) {
  if (work.point) work.rearrange("remove_point", { child: work.chosen[0], knot: work.knot });
  else if (work.chosen.length) work.rearrange("remove", { children: work.chosen });
}

export function openPart(work, { part }) {
  return work.open({ symbol: part, form: 0, trail: [...work.draft.value.trail, work.view.symbol] });
}

function moving(work, by) {
  if (!work.point) return ["move", { children: work.chosen, by }];
  return ["move_point", { child: work.chosen[0], knot: work.knot, to: plus(work.point.point, by) }];
}

function toggleCorner(work) {
  work.edit("shape_point", { child: work.chosen[0], knot: work.knot, corner: !work.point.corner });
}

function listenToPointer(board, work) {
  const { element } = board;
  let press = null;
  let lastTap = {};

  /** The browser's own dblclick is lost, since the first tap redraws what it hit. */
  function tapped(hit, { timeStamp }) {
    const twice = lastTap.child === hit.child && lastTap.knot === hit.knot && timeStamp - lastTap.timeStamp < DOUBLE_MS;
    lastTap = twice ? {} : { ...hit, timeStamp };
    if (twice && work.point) toggleCorner(work);
    else if (twice && work.child?.part) openPart(work, work.child);
  }

  /** Selects what was pressed, and gives the edit that dragging it by some way would be. */
  function grab({ child, knot, sizer }, event) {
    const index = Number(child);
    if (sizer !== undefined) return (by) => ["stretch_part", { child: index, by }];
    if (knot !== undefined && !event.shiftKey) {
      work.select([index], Number(knot));
      const { point } = work.point;
      return (by) => ["move_point", { child: index, knot: Number(knot), to: plus(point, by) }];
    }
    if (event.shiftKey) work.toggle(index);
    else work.select(work.chosen.includes(index) ? work.chosen : [index]);
    return (by) => ["move", { children: work.chosen, by }];
  }

  element.addEventListener("pointerdown", (event) => {
    if (event.button || !work.view || (press && event.pointerType === "touch")) return;
    event.preventDefault();
    element.focus({ preventScroll: true });
    element.setPointerCapture(event.pointerId);
    board.cursor = null;
    const hit = { ...event.target.dataset };
    press = { id: event.pointerId, hit, from: board.pointOf(event), dragged: false };
    if (work.drawing) return;
    if (hit.child === undefined) work.select([]);
    else press.edit = grab(hit, event);
  });

  const way = (event) => plus(board.pointOf(event), press.from.map((value) => -value));

  element.addEventListener("pointermove", (event) => {
    if (press?.id !== event.pointerId) return;
    press.dragged ||= Math.hypot(...way(event)) > DRAG_PX * board.px;
    if (!press.dragged) return;
    if (work.drawing) {
      board.band = [press.from, board.pointOf(event)];
      board.paint();
    } else if (press.edit) {
      work.dragging = true;
      work.preview(...press.edit(way(event)));
    }
  });

  element.addEventListener("pointerup", async (event) => {
    if (press?.id !== event.pointerId) return;
    const [{ from, hit, dragged, edit }, by] = [press, way(event)];
    [press, board.band, work.dragging] = [null, null, false];
    if (!work.drawing) {
      if (!dragged) return tapped(hit, event);
      if (!edit || (await work.edit(...edit(by)))) return;
      const { problem } = work; // The last preview is still on the board.
      await work.load();
      Object.assign(work, { problem }).select(work.chosen, work.knot);
    } else if (dragged) {
      work.rearrange("add_stroke", { points: [from, plus(from, by)] }, (view) => [view.children.length - 1]);
    } else if (Number(hit.child) === work.growing && Number(hit.knot) === work.knot) work.lift();
    else work.addPoint(from);
  });

  element.addEventListener("pointercancel", (event) => {
    if (press?.id !== event.pointerId) return;
    [press, board.band, work.dragging] = [null, null, false];
    work.load();
  });
}

function onKey(board, work, { key, shiftKey }) {
  const step = (shiftKey ? 0.25 : 0.05) * (work.view.square ? 2 : 1);
  const by = ARROWS[key]?.map((value) => value * step);
  if (work.drawing && (by || key === " ")) {
    board.cursor = plus(board.cursor ?? (work.view.square ? [3, 3] : [0, 1]), by ?? [0, 0]);
    if (by) board.paint();
    else work.addPoint(board.cursor);
  } else if (by && work.chosen.length) {
    work.editLater(() => moving(work, by), { kind: "nudge" });
  } else if (key === "Enter") work.lift();
  else if (key === "Escape") work.useTool(false);
  else if (key === "Delete" || key === "Backspace") removeSelection(work);
  else if (key.toLowerCase() === "c" && work.point) toggleCorner(work);
  else return false;
  return true;
}

export function listen(board, work) {
  listenToPointer(board, work);
  board.element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !work.view) return;
    if (onKey(board, work, event)) event.preventDefault();
  });
}
