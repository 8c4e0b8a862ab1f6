// What the mouse does on a row of the timeline.
import { byId, clamp, element } from './dom.mjs';
import { durationText } from './words.mjs';

const shortestDrag = 4;

function showTooltip(lines, event) {
  const tooltip = byId('tooltip');
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.map((parts) => element('div', {}, ...parts)));
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 24))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight - 4)}px`;
}

/** Marks the screen's columns between two points, in every row. */
function showBand(oneX, otherX) {
  const band = byId('band');
  band.hidden = false;
  band.style.left = `${Math.min(oneX, otherX) - byId('timeline').getBoundingClientRect().left - 1}px`;
  band.style.width = `${Math.abs(oneX - otherX)}px`;
}

function hideMarks() {
  byId('band').hidden = byId('tooltip').hidden = true;
}

function spotOf(event, range) {
  const { left, top, width } = event.target.getBoundingClientRect();
  const x = clamp(event.clientX, left, left + width);
  const perPixel = (range.to - range.from) / width;
  const time = range.from + (x - left) * perPixel;
  return { x, y: event.clientY - top, time, from: time - perPixel, to: time + perPixel };
}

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

export function exploreWithPointer(canvas, row, view) {
  let pressed = null;
  const isDragging = (spot) => pressed && Math.abs(spot.x - pressed.x) >= shortestDrag;
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pressed = spotOf(event, view);
  };
  canvas.onpointermove = (event) => {
    const spot = spotOf(event, view);
    showBand(pressed?.x ?? spot.x, spot.x);
    showTooltip(isDragging(spot) ? [[durationText(Math.abs(spot.time - pressed.time))]] : row.describe?.(spot), event);
  };
  canvas.onpointerup = (event) => {
    const spot = spotOf(event, view);
    if (isDragging(spot)) view.show(Math.min(pressed.time, spot.time), Math.max(pressed.time, spot.time));
    else if (pressed) row.click?.(spot);
    pressed = null;
    hideMarks();
  };
  canvas.onpointerleave = canvas.onpointercancel = () => {
    pressed = null;
    hideMarks();
  };
  canvas.addEventListener('wheel', (event) => turnWheel(event, view), { passive: false });
}
