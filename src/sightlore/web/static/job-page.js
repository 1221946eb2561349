import { api, counted, h, present } from "./dom.js";

export const VERBS = { learn: "Learning", revise: "Relearning", export: "Exporting" };
export const isActive = (job) => ["queued", "running"].includes(job.state);
export const modelLink = (name) => `#model/${encodeURIComponent(name)}`;

export async function jobPage(id) {
  const first = await api(`jobs/${id}`);
  const status = h("p", { role: "status" });
  const [progress, actions, details] = [h("div"), h("div", { class: "row" }), h("div")];
  let state;

  // The buttons are rebuilt only when the state changes, so that they keep the keyboard's focus.
  function update(job) {
    progress.replaceChildren(...present([isActive(job) && progressBar(job.progress)]));
    details.replaceChildren(...present([
      Object.entries(job.steps).map(([concept, steps]) => stepsCard(concept, steps)),
      job.notes.map((note) => h("p", { class: "soft" }, note)),
    ]));
    if (job.state === state) return;
    if (state && job.state === "done" && job.order.kind !== "export") location.replace(modelLink(job.model));
    state = job.state;
    status.textContent = job.error || state[0].toUpperCase() + state.slice(1);
    actions.replaceChildren(...present(buttons(job)));
  }

  update(first);
  const page = h("div", { class: "narrow" }, h("h1", {}, `${VERBS[first.order.kind]} ${first.model}`), status, progress, actions, details);
  page.onJobs = (jobs) => jobs.filter((job) => job.id === first.id).forEach(update);
  return page;
}

function buttons(job) {
  const done = job.state === "done";
  const exported = done && job.order.kind === "export";
  return [
    isActive(job) && h("button", { onclick: () => api(`jobs/${job.id}/cancel`, {}) }, "Cancel"),
    exported && h("a", { class: "button primary", href: `/api/jobs/${job.id}/download` }, "Download"),
    (done || job.order.model) && h("a", { class: "button", href: modelLink(job.model) }, `Open ${job.model}`),
  ];
}

function progressBar(progress) {
  if (!progress) return h("progress", { "aria-label": "Working" });
  const { label, done, total, seconds_left: left } = progress;
  const time = left > 90 ? `, about ${Math.round(left / 60)} min left` : left ? `, ${left} s left` : "";
  return h("label", {}, `${label}: ${done} of ${total}${time}`, h("progress", { value: done, max: total }));
}

function stepsCard(concept, { phrases, pruned, variants }) {
  const chips = (texts, isPruned = () => false) =>
    h("ul", { class: "chips" }, texts.map((text) => h("li", { class: isPruned(text) && "pruned" }, text)));
  return h("section", { class: "card" },
    h("h2", {}, concept),
    h("p", { class: "soft" }, counted(phrases.count, "phrase"), pruned && `, ${pruned.count} of them visual`),
    chips(phrases.first, (text) => pruned && !pruned.first.includes(text)),
    variants && [h("p"), h("h3", {}, counted(variants.count, "variant")), chips(variants.first)]);
}
