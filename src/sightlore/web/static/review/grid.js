// The photos as a grid that holds only the rows near the screen.
import { api } from "../api.js";
import { coalesced, fillIfChanged, h, link, reported } from "../dom.js";
import { icon } from "../icons.js";
import { overlay } from "../overlay.js";

const GAP = 10, CAPTION = 30, SPARE_ROWS = 2, FETCHED_ROWS = 8;

export function photoGrid(review, filter, selection, signal, onTotal) {
  const element = h("div", { class: "grid", role: "list", "aria-label": "Photos" });
  const tiles = new Map(); // by place
  let photos = new Map(), total = 0, first = 0, last = 0, columns = 1, outdated = true, revision;

  function layOut() {
    const width = element.clientWidth;
    if (!width) return;
    columns = Math.max(2, Math.floor((width + GAP) / (200 + GAP)));
    const across = (width + GAP) / columns, down = Math.round(0.75 * (across - GAP)) + CAPTION + GAP;
    const top = -element.getBoundingClientRect().top;
    element.style.height = `${Math.ceil(total / columns) * down}px`;
    first = Math.max(0, Math.floor(top / down) - SPARE_ROWS) * columns;
    last = Math.max(first, (Math.ceil((top + innerHeight) / down) + SPARE_ROWS) * columns);
    for (const [place, tile] of tiles) {
      if (place >= first && place < Math.min(last, total)) continue;
      tile.discard();
      tiles.delete(place);
    }
    let lacking = false;
    for (let place = first; place < Math.min(last, total); place++) {
      if (!tiles.has(place)) {
        const after = [...tiles.keys()].filter((each) => each > place); // the order of tabbing is the order on screen
        const tile = newTile(review, filter, selection, place);
        element.insertBefore(tile.element, tiles.get(Math.min(...after))?.element ?? null);
        tiles.set(place, tile);
      }
      Object.assign(tiles.get(place).element.style, {
        width: `${across - GAP}px`, height: `${down - GAP}px`,
        translate: `${(place % columns) * across}px ${Math.floor(place / columns) * down}px`,
      });
      tiles.get(place).show(photos.get(place));
      lacking ||= !photos.has(place);
    }
    if (lacking || outdated) load();
  }

  const load = reported(coalesced(async () => {
    const complete = Array.from({ length: Math.max(0, Math.min(last, total) - first) }, (_, k) => photos.has(first + k)).every(Boolean);
    if (signal.aborted || (complete && !outdated)) return;
    const offset = Math.max(0, first - (outdated ? 0 : FETCHED_ROWS * columns)), limit = Math.min(500, last - offset + FETCHED_ROWS * columns);
    const renew = outdated;
    outdated = false;
    const answer = await api(`${review.path}/photos?${filter.query}&offset=${offset}&limit=${limit}`);
    if (renew || answer.revision !== revision) photos = new Map();
    ({ total, revision } = answer);
    answer.photos.forEach((photo, k) => photos.set(offset + k, photo));
    onTotal(total);
    layOut();
    element.dispatchEvent(new Event("loaded"));
  }));

  function reload() {
    outdated = true;
    layOut();
  }

  const watcher = new ResizeObserver(() => requestAnimationFrame(layOut));
  watcher.observe(element);
  signal.addEventListener("abort", () => watcher.disconnect());
  addEventListener("scroll", layOut, { signal, passive: true });
  review.watch((changed) => changed && reload());
  filter.watch(reload);
  selection.watch(layOut);
  return element;
}

function newTile(review, filter, selection, place) {
  let photo;
  const image = h("img", { alt: "", decoding: "async", onerror: () => element.classList.add("broken"), onload: () => element.classList.remove("broken") });
  const [boxes, caption] = [h("div"), h("div", { class: "caption" })];
  const pick = (event) => photo && selection.toggle(photo.id, place, event.shiftKey);
  const tick = h("input", { type: "checkbox", onclick: pick });
  const opener = h("a", {
    class: "frame",
    onclick(event) {
      if (!selection.ids.size && !event.shiftKey) return;
      event.preventDefault();
      return pick(event);
    },
  }, image, boxes);
  const element = h("div", { class: "tile", role: "listitem" }, opener, h("label", { class: "pick" }, tick), caption);

  function show(given) {
    photo = given;
    element.classList.toggle("blank", !photo);
    if (!photo) return;
    const source = review.imageOf(photo, "small"), doubting = filter.query.get("state") === "doubtful";
    if (image.getAttribute("src") !== source) {
      image.removeAttribute("src"); // or the last photo would lie under this one's boxes
      image.src = source;
    }
    opener.href = `${link("edit", review.name, photo.id)}?${filter.query}`;
    [opener.ariaLabel, tick.ariaLabel] = [photo.file, `Select ${photo.file}`];
    element.classList.toggle("selected", (tick.checked = selection.ids.has(photo.id)));
    element.classList.toggle("dropped", Boolean(photo.dropped));
    if (element.photo === photo) return;
    element.photo = photo;
    const drawn = (list, style) => list.map((each) => ({ box: each.box, colour: review.colour(each.concept), style: style ?? each.source }));
    boxes.replaceChildren(overlay(photo, [...drawn(photo.boxes), ...(doubting ? drawn(photo.doubtful, "doubtful") : [])]));
    fillIfChanged(caption, [photo.file, photo.dropped, photo.checked, photo.pending, photo.boxes.length], () => [
      h("span", { title: `${photo.file}\n${photo.dropped}` }, photo.dropped ? [h("b", {}, photo.dropped), " · "] : "", photo.file),
      photo.checked && h("span", { class: "badge done", title: "Checked" }, icon("check"), h("span", { class: "unseen" }, "Checked")),
      photo.pending ? h("i", { class: "spinner", title: "Finding boxes" }) : !photo.dropped && h("span", { class: "count", title: "Boxes" }, `${photo.boxes.length}`),
    ]);
  }

  function discard() {
    image.removeAttribute("src"); // which ends its download
    element.remove();
  }
  return { element, show, discard };
}
