// How good the model is, how that has changed, and what it is doing now.
import { button, counted, fillIfChanged, h, svg } from "../dom.js";
import { toast } from "../messages.js";

const DOING = { learning: "Learning from your edits", tuning: "Tuning in full", boxes: "Updating the boxes" };
const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);

export function modelPanel(review) {
  const [figures, controls] = [h("div", { class: "stack" }), h("div", { class: "row" })];
  const [status, bar] = [h("p", { class: "doing", role: "status" }), h("progress", { "aria-label": "Progress of learning" })];
  review.watch(() => {
    const { history, activity, error, paused, restored, can_restore: canRestore, draft, unlearned_edits: edits, untuned, small } = review.overview;
    fillIfChanged(figures, history, () => !small && estimates(history));
    const text = statusOf(review.overview), tuning = activity?.kind === "tuning";
    fillIfChanged(status, [text, Boolean(activity)], () => [activity && h("i", { class: "spinner" }), text]);
    status.classList.toggle("problem", Boolean(error));
    Object.assign(bar, { hidden: !tuning, value: activity?.overall ?? 0 });
    const canLearn = !tuning && !small && Boolean(error || edits || untuned);
    const quiet = (label, act) => button(label, act, { class: "quiet" });
    fillIfChanged(controls, [canLearn, error, paused, restored, canRestore, draft], () => [
      canLearn && quiet(error ? "Try again" : "Learn now", () => review.act("improve")),
      !small && quiet(paused ? "Resume" : "Pause", () => review.configure({ paused: !paused })),
      canRestore && quiet(restored ? "Back to the newer model" : "Restore the last model", async () => {
        await review.act("restore");
        toast("The other model is back. Your edits are kept.");
      }),
    ]);
  });
  return h("section", { class: "stack model-panel", "aria-label": "Model" }, h("h2", {}, "Model"), figures, status, bar, controls);
}

function statusOf({ activity, error, paused, restored, draft, unlearned_edits: edits, untuned, stale, small }) {
  if (error) return error;
  if (activity) return DOING[activity.kind] + (activity.kind === "boxes" && stale ? `: ${counted(stale, "photo")} to go` : "");
  if (small) return "A small model does not learn. Edits here are kept and exported; to teach it, correct its full model and make it again.";
  if (paused) return "Learning is paused.";
  if (draft) return "It starts to learn when three photos with boxes are checked.";
  if (restored) return "Restored. It learns again at your next edit.";
  if (edits) return `${counted(edits, "edit")} to learn.`;
  return untuned ? "It tunes in full when you take a break." : "Up to date.";
}

function estimates(history) {
  const latest = history.at(-1);
  if (!latest) return h("p", { class: "soft" }, "Check a few photos to see its precision and recall.");
  function figure(name, meaning) {
    const values = history.map((point) => point[name]).filter((value) => value != null);
    const change = values.length > 1 && Math.round(100 * values.at(-1)) - Math.round(100 * values.at(-2));
    return h("div", { class: `figure ${name}`, title: meaning },
      h("small", {}, name),
      h("div", {}, h("b", {}, percent(latest[name])), " ", change && h("span", { class: change > 0 ? "up" : "down" }, `${change > 0 ? "+" : "−"}${Math.abs(change)}`)),
      trend(values));
  }
  return [
    h("div", { class: "figures" },
      figure("precision", "The share of its boxes that are right"), figure("recall", "The share of the objects that it finds")),
    h("small", {}, `Estimated at a threshold of 0.5, on ${counted(latest.boxes, "box")} of yours that it had not learned from.`),
  ];
}

function trend(values) {
  const low = Math.min(...values, 0.9) - 0.05;
  const points = (values.length > 1 ? values : [...values, ...values]).map((value, k, all) => [100 * k / (all.length - 1), 22 - 20 * (value - low) / (1 - low)]);
  return svg("svg", { viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polygon", { points: ["0,24", ...points, "100,24"].join(" ") }), svg("polyline", { points: points.join(" ") }));
}
