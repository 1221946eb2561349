// Zooming and panning a Konva stage, and telling a pointer's taps, drags and pinches apart.

const MARGIN = 24, MOST_ZOOM = 40, TAP_PIXELS = 5;

export function viewport(stage, onChange, signal) {
  const container = stage.container();
  let size = { width: 1, height: 1 }, fitted = true;
  const fittingScale = () => {
    const margin = Math.min(MARGIN, stage.width() / 40);
    return Math.min((stage.width() - 2 * margin) / size.width, (stage.height() - 2 * MARGIN) / size.height);
  };

  // The stage's middle stays on the photo, so that it cannot be lost.
  function place(scale, x, y) {
    const within = (at, room, side) => Math.min(room / 2, Math.max(room / 2 - side * scale, at));
    stage.setAttrs({ scaleX: scale, scaleY: scale, x: within(x, stage.width(), size.width), y: within(y, stage.height(), size.height) });
    onChange();
  }

  const view = {
    fit(photo = size) {
      [size, fitted] = [photo, true];
      const scale = fittingScale();
      if (scale > 0) place(scale, (stage.width() - size.width * scale) / 2, (stage.height() - size.height * scale) / 2);
    },
    zoom(factor, [x, y] = [stage.width() / 2, stage.height() / 2]) {
      const old = stage.scaleX(), least = fittingScale(), scale = Math.min(Math.max(MOST_ZOOM, least), Math.max(least / 2, old * factor));
      fitted = false;
      place(scale, x - (x - stage.x()) * scale / old, y - (y - stage.y()) * scale / old);
    },
    pan(dx, dy) {
      fitted = false;
      place(stage.scaleX(), stage.x() + dx, stage.y() + dy);
    },
    inPhoto: ([x, y]) => [(x - stage.x()) / stage.scaleX(), (y - stage.y()) / stage.scaleX()],
    isFitted: () => fitted,
  };

  const watcher = new ResizeObserver(() => {
    stage.size({ width: container.clientWidth, height: container.clientHeight });
    if (fitted) view.fit();
  });
  watcher.observe(container);
  signal.addEventListener("abort", () => watcher.disconnect());
  return view;
}

// `handlers.begin` says what a press would do if dragged: "pan", "draw", or "none" to leave it to Konva.
export function gestures(container, view, handlers, signal) {
  const pointers = new Map();
  let press;
  const on = (name, listener) => container.addEventListener(name, listener, { signal, passive: false });
  function at({ clientX, clientY }) {
    const { left, top } = container.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }
  function pinch() {
    const [[x0, y0], [x1, y1]] = pointers.values();
    return { middle: [(x0 + x1) / 2, (y0 + y1) / 2], span: Math.hypot(x1 - x0, y1 - y0) || 1 };
  }

  on("pointerdown", (event) => {
    pointers.set(event.pointerId, at(event));
    if (pointers.size > 1) {
      press = undefined;
      return handlers.cancel();
    }
    press = { start: at(event), kind: event.button ? "pan" : handlers.begin(at(event)), button: event.button };
  });
  addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return container.contains(event.target) && handlers.hover(view.inPhoto(at(event)));
    const before = pointers.size > 1 && pinch(), [x, y] = pointers.get(event.pointerId), now = at(event);
    pointers.set(event.pointerId, now);
    if (before) {
      const { middle, span } = pinch();
      view.pan(middle[0] - before.middle[0], middle[1] - before.middle[1]);
      return view.zoom(span / before.span, middle);
    }
    if (!press || !(press.moved ||= Math.hypot(now[0] - press.start[0], now[1] - press.start[1]) > TAP_PIXELS)) return;
    if (press.kind === "pan") view.pan(now[0] - x, now[1] - y);
    if (press.kind === "draw") handlers.drawing(view.inPhoto(press.start), view.inPhoto(now));
  }, { signal });
  for (const ending of ["pointerup", "pointercancel"]) {
    addEventListener(ending, (event) => {
      if (!pointers.delete(event.pointerId) || !press) return;
      const { start, kind, moved, button } = press;
      press = undefined;
      if (ending === "pointercancel") handlers.cancel();
      else if (!moved && !button) handlers.tap(view.inPhoto(start), event);
      else if (kind === "draw") handlers.drawn(view.inPhoto(start), view.inPhoto(at(event)));
    }, { signal });
  }
  on("contextmenu", (event) => event.preventDefault());
  on("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1); // Ctrl is a touchpad's pinch
    view.zoom(Math.exp(-Math.max(-150, Math.min(150, pixels)) / 500), at(event));
  });
  return { isPressed: () => pointers.size > 0 };
}
