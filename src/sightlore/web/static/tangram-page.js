// The labelling tool: choosing a silhouette, and solving it with every action saved.
import { api, counted, field, h, showError } from "./dom.js";
import { board, thumbnail } from "./tangram-board.js";

const SHOWN_PUZZLES = 48;
const REPLAY_MILLISECONDS = 5000;

export const tangramPage = (id) => (id ? solvingPage(id) : choosingPage());

async function choosingPage() {
  const { puzzles, recordings } = await api("tangram");
  const open = (id) => (location.hash = `tangram/${encodeURIComponent(id)}`);
  const begin = async (puzzle) => open((await api("tangram/recordings", { puzzle })).id);
  const gallery = h("div", { class: "photos" });

  function list(wanted) {
    const named = puzzles.map(({ name, tans }, number) => ({ name: name ?? `figure ${number + 1}`, tans, number }));
    gallery.replaceChildren(...named.filter(({ name }) => name.toLowerCase().includes(wanted)).slice(0, SHOWN_PUZZLES)
      .map(({ name, tans, number }) => h("button", { onclick: () => begin(number) }, thumbnail(tans), name)));
  }

  list("");
  return h("div", {},
    h("h1", {}, "Solve tangrams"),
    h("p", { class: "soft" }, "Each move is recorded, for sightlore tangram pretrain."),
    h("div", { class: "row" },
      field(`Search ${counted(puzzles.length, "silhouette")}`, h("input", { type: "search", oninput: (event) => list(event.target.value.trim().toLowerCase()) })),
      h("button", { class: "primary", onclick: () => begin(null) }, "Build freely")),
    gallery,
    recordings.length > 0 && h("h2", {}, "Latest recordings"),
    h("div", { class: "photos" }, recordings.map(({ id, name, solved, tans, error }) => error ? h("small", {}, error)
      : h("button", { onclick: () => open(id) }, thumbnail(tans), name ?? "free figure", " ", h("small", {}, solved ? "solved" : "unfinished")))));
}

async function solvingPage(id) {
  const path = `tangram/recordings/${encodeURIComponent(id)}`;
  const recording = await api(path), { snapshots, target } = recording;
  const status = h("p", { role: "status" });
  const { element, show, turn, flip } = board(target, (tans) => {
    snapshots.push(tans);
    changed();
  });
  let saving = Promise.resolve(), changes = 0, replay;

  function tell(solved) {
    const done = target ? "Solved" : "A whole figure";
    status.textContent = `${solved ? `${done}, in ` : ""}${counted(snapshots.length - 1, "action")}. Saved.`;
    status.className = solved ? "solved" : "soft";
  }

  // One request at a time, so that an older state never lands after a newer one.
  function changed() {
    const change = ++changes;
    stopReplay();
    status.textContent = "Saving";
    saving = saving.then(async () => {
      if (change !== changes) return;
      const { solved } = await api(path, recording);
      showError("");
      if (change === changes) tell(solved);
    }).catch((error) => {
      status.textContent = "Not saved. The next action tries again.";
      showError(error.message);
    });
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

  function undo() {
    if (snapshots.length < 2) return;
    snapshots.pop();
    changed();
  }

  function rename(event) {
    recording.name = event.target.value.trim();
    changed();
  }

  stopReplay();
  tell(recording.solved);
  const button = (text, onclick) => h("button", { onclick }, text);
  return h("div", { onkeydown: (event) => event.key.toLowerCase() === "z" && event.target.tagName !== "INPUT" && undo() },
    h("h1", {}, target ? recording.name ?? "Silhouette" : "Free figure"),
    h("div", { class: "row" },
      button("Turn left", () => turn(-15)), button("Turn right", () => turn(15)), button("Flip", flip),
      button("Undo", undo), button("Replay", startReplay),
      !target && field("What is it?", h("input", { value: recording.name, maxlength: 200, onchange: rename }))),
    status,
    element,
    h("p", { class: "soft" }, "Drag a tan, or pick one with Tab. Arrows move it, Q and E turn it (with Shift, further), F flips it and Z undoes."));
}
