import { api, go, poll, startJob } from "./api.js";
import { button, counted, fill, fillIfChanged, h, link, number } from "./dom.js";
import { icon } from "./icons.js";
import { boxFirst } from "./start/page.js";

const VERBS = { learn: "Learning", revise: "Relearning", export: "Exporting", distill: "Distilling" };
export const titleOf = (job) => `${VERBS[job.order.kind]} ${job.model}`;
export const isActive = (job) => ["queued", "running"].includes(job.state);

export async function jobPage({ parts: [id], signal }) {
  const [first, { folders }] = await Promise.all([api(`jobs/${id}`), api("sources")]);
  const [state, progress, photos, details] = [h("div", { class: "stack" }), h("div"), h("div", { class: "strip" }), h("div", { class: "stack" })];
  const badge = h("span", { role: "status" }), actions = h("div", { class: "row" });

  function update(job) {
    if (isActive(first) && job.state === "done" && job.order.kind !== "export" && !signal.aborted) {
      location.replace(link(job.order.kind === "learn" ? "review" : "model", job.model));
    }
    Object.assign(badge, { className: `badge ${job.state}`, textContent: job.state });
    fill(progress, isActive(job) && progressBar(job));
    fillIfChanged(state, job.state, () => outcome(job));
    fillIfChanged(actions, job.state, () => buttons(job, folders));
    showPhotos(photos, job);
    fillIfChanged(details, [job.steps, job.notes], () => [
      Object.entries(job.steps).map(([concept, steps]) => stepsCard(concept, steps)),
      job.notes.map((note) => h("p", { class: "soft" }, note)),
    ]);
  }

  update(first);
  if (isActive(first)) poll(async () => update(await api(`jobs/${id}`)), 400, signal);
  return h("div", { class: "page narrow" },
    h("div", { class: "row" }, h("h1", {}, titleOf(first)), badge), state, progress, actions, photos, details);
}

function outcome({ state, error, order }) {
  const kept = order.kind === "learn" ? "Your name, photos and boxes are kept." : "The model and your edits are kept.";
  if (state === "failed") return h("div", { class: "card stack failure", role: "alert" }, h("h2", {}, "It did not work"), h("p", {}, error), h("p", { class: "soft" }, kept));
  return state === "cancelled" && h("p", { class: "note" }, `The job was cancelled. ${kept}`);
}

function buttons(job, folders) {
  const { order, state, id, model } = job;
  if (isActive(job)) return button("Cancel", () => api(`jobs/${id}/cancel`, {}));
  const existing = state === "done" ? model : order.teacher ?? model;
  const open = h("a", { class: "button", href: link("review", existing) }, `Open ${existing}`);
  if (state === "done") {
    return [order.kind === "export" && h("a", { class: "button primary", href: `/api/jobs/${id}/download` }, icon("download"), "Download"), open];
  }
  if (order.kind !== "learn") return [button("Try again", () => startJob(order), { class: "primary" }), open];
  const canBox = state === "failed" && folders.includes(order.source) && !order.boxes;
  return [
    canBox && button([icon("box"), "Box a few photos"], () => boxFirst(order), { class: "primary" }),
    button("Edit and try again", () => go(`#new/${id}`), { class: !canBox && "primary" }),
  ];
}

function progressBar({ state, progress }) {
  const { label, done, total, overall, waiting, seconds_left: left } = progress ?? {};
  const time = left > 90 ? `, about ${Math.round(left / 60)} min left` : left ? `, ${left} s left` : "";
  const step = label ? `${label}: ${number(done)} of ${number(total)}${time}` : state === "queued" ? "Waiting for the job before it" : "Starting";
  return h("div", { class: "card stack" },
    h("div", { class: "row apart" }, h("span", {}, step), overall > 0 && h("b", {}, `${Math.round(100 * overall)}%`)),
    h("progress", { value: overall ?? 0, "aria-label": "Overall progress" }),
    waiting > 0 && h("p", { class: "note" }, `Waiting ${waiting} s for the service's rate limit.`));
}

// The newest first. Pictures that are there already stay, so that none flickers.
function showPhotos(strip, { id, photos }) {
  for (const image of [...strip.children]) if (!photos.includes(image.dataset.key)) image.remove();
  const shown = [...strip.children].map((image) => image.dataset.key);
  for (const key of photos.filter((each) => !shown.includes(each))) {
    strip.prepend(h("img", { src: `/api/jobs/${id}/photos/${key}`, alt: "", "data-key": key, onerror: ({ target }) => (target.hidden = true) }));
  }
}

function stepsCard(concept, { phrases, pruned, variants }) {
  const chips = (texts, isPruned = () => false) =>
    h("ul", { class: "chips" }, texts.map((text) => h("li", { class: isPruned(text) && "pruned" }, text)));
  return phrases.count > 0 && h("section", { class: "card stack" },
    h("h2", {}, concept),
    h("p", { class: "soft" }, counted(phrases.count, "phrase"), pruned && `, ${pruned.count} of them visual`),
    chips(phrases.first, (text) => pruned && !pruned.first.includes(text)),
    variants && [h("h3", {}, counted(variants.count, "variant")), chips(variants.first)]);
}
