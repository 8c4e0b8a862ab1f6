// What the mouse does on a row of the timeline.
import { clamp } from './dom.mjs';
import { durationText } from './words.mjs';

const shortestDrag = 4;

/** The `time` under a pointer, its pixel as `from` and `to`, and the time within `reach` of it. */
export function spotOf(event, range, reachPixels = 1) {
  const { left, top, width } = event.target.getBoundingClientRect();
  const x = clamp(event.clientX, left, left + width);
  const perPixel = (range.to - range.from) / width;
  const time = range.from + (x - left) * perPixel;
  return { x, y: event.clientY - top, time, from: time - perPixel, to: time + perPixel, reach: reachPixels * perPixel };
}

/** A finger does the same. */
export function panWithPointer(canvas, view) {
  const centre = (event) => {
    const { time } = spotOf(event, view.whole);
    view.show(time - view.length / 2, time + view.length / 2);
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    centre(event);
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && centre(event);
}

function turnWheel(event, view) {
  const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (event.ctrlKey || event.metaKey) {
    view.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), spotOf(event, view).time);
  } else if (isSideways) {
    view.pan((event.deltaX || event.deltaY) / event.target.clientWidth);
  } else {
    return;
  }
  event.preventDefault();
}

export function exploreWithMouse(canvas, row, view, tooltip) {
  let pressed = null;
  const isDragging = (spot) => pressed && Math.abs(spot.x - pressed.x) >= shortestDrag;
  const on = (type, action) =>
    canvas.addEventListener(type, (event) => event.pointerType !== 'touch' && action(spotOf(event, view), event));
  const letGo = () => {
    pressed = null;
    tooltip.hide();
  };
  on('pointerdown', (spot, event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pressed = spot;
  });
  on('pointermove', (spot, event) => {
    tooltip.mark(pressed?.x ?? spot.x, spot.x);
    const dragged = isDragging(spot) && { time: spot.time, lines: [durationText(Math.abs(spot.time - pressed.time))] };
    tooltip.show(dragged || row.describe?.(spot), event);
  });
  on('pointerup', (spot) => {
    if (isDragging(spot)) view.show(Math.min(pressed.time, spot.time), Math.max(pressed.time, spot.time));
    else if (pressed) row.click?.(spot);
    letGo();
  });
  on('pointerleave', letGo);
  on('pointercancel', letGo);
  canvas.addEventListener('wheel', (event) => turnWheel(event, view), { passive: false });
}
