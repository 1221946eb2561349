// The review: every photo with the boxes that would be exported.
import { api, modelPath } from "../api.js";
import { button, counted, fill, fillIfChanged, h, isTyping, link, number, reported } from "../dom.js";
import { icon } from "../icons.js";
import { showError, toast } from "../messages.js";
import { modelHeader } from "../model-header.js";
import { conceptPanel, searchBar, statePanel } from "./filters.js";
import { photoGrid } from "./grid.js";
import { historyOf } from "./history.js";
import { modelPanel } from "./model-panel.js";
import { openReview } from "./session.js";

const scrolled = new Map(); // by address, for coming back from the editor

export async function reviewPage({ parts: [name], query, signal }) {
  const review = await openReview(name, signal).catch(async (error) => {
    if (error.offline) throw error;
    const { problem } = await api(modelPath(name));
    if (!problem) throw error;
    location.replace(link("model", name)); // it says why, and shows what it can
  });
  if (!review) return h("div");
  const filter = newFilter(name, query), selection = newSelection(review, filter);
  const [header, heading, empty] = [h("div"), h("p", { class: "heading", role: "status" }), h("div", { class: "empty", hidden: true })];
  let total;

  function describe() {
    const { photos, boxes, draft } = review.overview, filtered = [...query.keys()].some((key) => key !== "sort");
    fillIfChanged(header, draft, () => modelHeader(name, "review", { draft },
      h("a", { class: "button primary", href: link("edit", name, "next") }, "Check next", icon("right"))));
    if (total === undefined) return;
    fillIfChanged(heading, [total, boxes, filtered, photos.checked], () => [
      h("b", {}, counted(total, "photo")),
      filtered ? h("a", { href: link("review", name) }, "Clear the filters") : h("span", { class: "soft" }, `${counted(boxes, "box")} · ${number(photos.checked)} checked`),
    ]);
    empty.hidden = total > 0;
    fill(empty, icon("grid"), h("p", {}, review.overview.stale ? "The boxes are being found." : "No photo matches."));
  }

  const grid = photoGrid(review, filter, selection, signal, (count) => {
    total = count;
    describe();
  });
  review.watch(describe);
  grid.addEventListener("loaded", () => scrollTo(0, scrolled.get(location.hash) ?? 0), { once: true });
  addEventListener("scroll", () => total && scrolled.set(`${link("review", name)}${query.size ? `?${query}` : ""}`, scrollY), { signal, passive: true });

  const wide = matchMedia("(min-width: 56rem)");
  const side = h("details", { class: "side", open: wide.matches }, h("summary", {}, "Model, filters and thresholds"),
    modelPanel(review), statePanel(review, filter), conceptPanel(review, filter));
  wide.addEventListener("change", () => (side.open = wide.matches), { signal });
  const bar = selectionBar(review, selection, signal);
  return h("div", {}, header, h("div", { class: "review" }, side, h("div", { class: "collection" },
    h("div", { class: "row apart" }, h("div", { class: "row" }, heading, button("Select all", selection.all, { class: "quiet" })), searchBar(filter)),
    empty, grid, bar)));
}

function watchable(object) {
  const listeners = [];
  return Object.assign(object, { watch: (listener) => listeners.push(listener), tell: () => listeners.forEach((listener) => listener()) });
}

// It lives in the address, so a reload and a bookmark keep it.
function newFilter(name, query) {
  const filter = watchable({
    query,
    set(changes) {
      for (const [key, value] of Object.entries(changes)) {
        if (value && !(key === "state" && value === "exported")) query.set(key, value);
        else query.delete(key);
      }
      history.replaceState(null, "", `${link("review", name)}${query.size ? `?${query}` : ""}`);
      scrollTo(0, 0);
      filter.tell();
    },
  });
  return filter;
}

function newSelection(review, filter) {
  const matching = async () => (await api(`${review.path}/photos?${filter.query}&ids`)).ids;
  let anchor;
  const selection = watchable({
    ids: new Set(),
    async toggle(id, place, extending) {
      const from = anchor;
      anchor = place;
      if (extending && from !== undefined) {
        for (const each of (await matching()).slice(Math.min(from, place), Math.max(from, place) + 1)) selection.ids.add(each);
      } else if (!selection.ids.delete(id)) selection.ids.add(id);
      selection.tell();
    },
    all: async () => selection.replace(await matching()),
    replace(ids) {
      [selection.ids, anchor] = [new Set(ids), undefined];
      selection.tell();
    },
    showsDropped: () => filter.query.get("state") === "dropped",
  });
  filter.watch(() => selection.replace([]));
  return selection;
}

function selectionBar(review, selection, signal) {
  const bar = h("div", { class: "selection", role: "toolbar", "aria-label": "Selected photos", hidden: true }), edits = historyOf(review.name);
  const step = (direction) => reported(async () => {
    await edits[direction]();
    await review.refresh();
  });
  const action = (text, name, done) => button(text, async () => {
    const ids = [...selection.ids];
    showError("");
    await edits.perform(ids.map((photo) => ({ photo, action: name })));
    selection.replace([]);
    toast(`${done}: ${counted(ids.length, "photo")}.`, ["Undo", step("undo")]);
    await review.refresh();
  });
  selection.watch(() => {
    bar.hidden = !selection.ids.size;
    fill(bar, h("b", {}, `${number(selection.ids.size)} selected`),
      action([icon("check"), "Boxes are right"], "complete", "Checked"), action("No objects", "empty", "Marked as background"),
      action("Clear my edits", "reset", "Cleared"),
      selection.showsDropped() ? action("Put back", "restore", "Put back") : action("Leave out", "remove", "Left out"),
      button(icon("close"), () => selection.replace([]), { class: "square", "aria-label": "Select none" }));
  });
  addEventListener("keydown", reported((event) => {
    const key = event.key.toLowerCase(), command = event.ctrlKey || event.metaKey;
    if (isTyping(event)) return;
    if (key === "escape") return selection.replace([]);
    if (!command || !"az".includes(key)) return;
    event.preventDefault();
    return key === "a" ? selection.all() : step(event.shiftKey ? "redo" : "undo")();
  }), { signal });
  return bar;
}
