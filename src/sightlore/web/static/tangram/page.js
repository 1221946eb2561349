// The labelling tool: choosing a silhouette, and solving it with every action saved.
import { api, go, remove } from "../api.js";
import { button, counted, dialog, field, fill, h, isTyping, link } from "../dom.js";
import { icon } from "../icons.js";
import { showError, toast } from "../messages.js";
import { dropZone } from "../start/drop-zone.js";
import { NAMES, board, thumbnail } from "./board.js";
import { openRecording } from "./saving.js";

const PAGE = 48;
const REPLAY_MILLISECONDS = 5000;
const FAULTS = { overlapping: "overlaps another", crooked: "is crooked", outside: "reaches out of the silhouette", apart: "does not touch the rest" };
const MOST_MARKED = 4; // with more at fault, the figure has hardly been begun

export const tangramPage = ({ parts: [id], signal }) => (id ? solvingPage(id, signal) : choosingPage());

async function choosingPage() {
  const { puzzles, ...first } = await api("tangram");
  const begin = async (puzzle) => go(link("tangram", (await api("tangram/recordings", { puzzle })).id));
  const named = puzzles.map(({ name, tans }, number) => ({ name: name ?? `figure ${number + 1}`, tans, number }));
  const [gallery, saved] = [h("div", { class: "figures-grid" }), h("div", { class: "figures-grid" })];
  let matching = named, total;

  const morePuzzles = button("Show more silhouettes", listPuzzles);
  function listPuzzles() {
    gallery.append(...matching.slice(gallery.children.length, gallery.children.length + PAGE)
      .map(({ name, tans, number }) => button([thumbnail(tans), name], () => begin(number))));
    morePuzzles.hidden = gallery.children.length === matching.length;
  }
  function search({ target }) {
    matching = named.filter(({ name }) => name.toLowerCase().includes(target.value.trim().toLowerCase()));
    fill(gallery);
    listPuzzles();
  }

  const moreRecordings = button("Show more recordings", async () => listRecordings(await api(`tangram/recordings?offset=${saved.children.length}`)));
  function listRecordings(page) {
    ({ total } = page);
    saved.append(...page.recordings.map(recordingCard));
    moreRecordings.hidden = saved.children.length >= total;
  }

  const reading = h("p", { role: "status", class: "soft" });
  async function fromImage([{ file }, ...others]) {
    if (others.length) throw new Error("Give one image at a time.");
    reading.textContent = "Looking for the seven tans";
    const name = encodeURIComponent(file.name.replace(/\.[^.]*$/, ""));
    const { id, solved, iou } = await api(`tangram/puzzles?name=${name}`, file).finally(() => fill(reading));
    await go(link("tangram", id));
    if (!solved) toast(`No solution was found for that image. This is its nearest fit, with an overlap of ${Math.round(100 * iou)}%.`);
  }

  listPuzzles();
  listRecordings(first);
  return h("div", { class: "page" },
    h("div", {}, h("h1", {}, "Solve tangrams"), h("p", { class: "soft" }, "Each move is recorded, for sightlore tangram pretrain.")),
    h("div", { class: "row bottom" },
      field(`Search ${counted(puzzles.length, "silhouette")}`, h("input", { type: "search", oninput: search })),
      button("Build freely", () => begin(null), { class: "primary" })),
    gallery, h("div", {}, morePuzzles),
    dropZone("Or drop a drawing or a photo of a silhouette here.", fromImage, [["Choose an image", { accept: "image/*" }]]), reading,
    total > 0 && h("h2", {}, "Recordings"), saved, h("div", {}, moreRecordings));
}

function recordingCard({ id, name, solved, tans, error }) {
  const title = name ?? (error ? id : "free figure");
  async function discard() {
    await remove(`tangram/recordings/${encodeURIComponent(id)}`);
    card.remove();
  }
  const card = h("figure", {},
    error ? h("small", {}, error) : h("a", { class: "button", href: link("tangram", id) },
      thumbnail(tans), title, " ", h("span", { class: solved ? "badge done" : "badge" }, solved ? "solved" : "unfinished")),
    button(icon("close"), () => dialog(`Delete ${title}?`, discard, "Delete", h("p", {}, "The recording goes for good.")),
      { class: "corner", "aria-label": `Delete ${title}` }));
  return card;
}

async function solvingPage(id, signal) {
  const { recording, verdict, isUnsent, watch, save, hint } = await openRecording(id), { snapshots, target } = recording;
  const [status, faultList, advice, undone] = [h("p", { role: "status" }), h("ul", { class: "faults" }), h("p", { "aria-live": "polite" }), []];
  const { element, show, mark, suggest, turn, flip } = board(target, snapshots[0], act, signal);
  let replay, saving;

  function act(tans) {
    undone.length = 0;
    snapshots.push(tans);
    changed();
  }

  function tell({ solved, faults = [] }) {
    const done = target ? "Solved" : "A whole figure";
    status.textContent = `${solved ? `${done}, in ` : ""}${counted(snapshots.length - 1, "action")}. Saved.`;
    status.className = solved ? "solved" : "soft";
    const marked = faults.length <= MOST_MARKED ? faults : faults.filter(({ fault }) => fault === "overlapping");
    mark(marked.map(({ tan }) => tan));
    fill(faultList, marked.map(({ tan, fault }) => h("li", {}, `The ${NAMES[tan].toLowerCase()} ${FAULTS[fault]}.`)));
  }

  async function changed() {
    stopReplay();
    fill(advice);
    Object.assign(status, { textContent: "Saving", className: "soft" });
    showError("");
    try {
      await (saving = save());
    } catch (error) {
      Object.assign(status, { textContent: `Not saved. ${error.message}`, className: "problem" });
    }
  }

  function stopReplay() {
    clearInterval(replay);
    show(snapshots.at(-1));
  }

  function startReplay() {
    let step = 0;
    stopReplay();
    show(snapshots[0], true);
    replay = setInterval(() => (++step < snapshots.length ? show(snapshots[step], true) : stopReplay()),
      Math.min(500, REPLAY_MILLISECONDS / snapshots.length));
  }

  async function showHint() {
    await saving;
    const asked = snapshots.at(-1), { tan, corners } = await hint();
    if (asked !== snapshots.at(-1)) return;
    stopReplay();
    suggest(tan, corners);
    fill(advice, `The ${NAMES[tan].toLowerCase()} goes in the dashed outline. `, button("Place it", () => act(asked.with(tan, corners))));
  }

  const undo = () => snapshots.length > 1 && undone.push(snapshots.pop()) && changed();
  const redo = () => undone.length && snapshots.push(undone.pop()) && changed();

  function rename(event) {
    recording.name = event.target.value.trim();
    changed();
  }

  watch({
    saved: tell,
    offline: () => Object.assign(status, { textContent: "Not saved yet. It is sent when the server is back.", className: "problem" }),
    copied(copy) {
      if (!signal.aborted) history.replaceState(null, "", link("tangram", copy));
      toast("Another tab changed this recording, so yours goes on as a copy.");
    },
  });
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (isTyping(event) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    (key === "z" && !event.shiftKey ? undo : redo)();
  }, { signal });
  stopReplay();
  tell(verdict);
  if (isUnsent) changed();
  const control = (text, does) => h("button", { onclick: () => does() }, text);
  return h("div", { class: "page solving" }, element, h("div", { class: "stack" },
    h("h1", {}, target ? recording.name ?? "Silhouette" : "Free figure"),
    h("div", { class: "row" },
      control("Turn left", () => turn(-15)), control("Turn right", () => turn(15)), control("Flip", flip),
      control("Undo", undo), control("Redo", redo), control("Replay", startReplay),
      target && button("Hint", showHint)),
    !target && field("What is it?", h("input", { value: recording.name, maxlength: 200, oninput: rename })),
    status, advice, faultList,
    h("p", { class: "soft" }, "Drag a tan, or pick one with Tab. Arrows move it, Q and E turn it (with Shift, further), F flips it, Z undoes and Y redoes.")));
}
