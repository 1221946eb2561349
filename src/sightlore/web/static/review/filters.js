// The review's side panel: which photos to show, and each concept's threshold.
import { button, coalesced, field, fill, fillIfChanged, h, number, reported, select, svg, swatch } from "../dom.js";

const STATES = {
  exported: "All in the dataset", unchecked: "Not checked", checked: "Checked",
  doubtful: "With a doubtful box", empty: "With no box", dropped: "Left out",
};

// `filter.set` changes some of `filter.query`; an empty value drops its key.
export function statePanel(review, filter) {
  const list = h("ul", { class: "choices" }), counts = new Map();
  function choice(text, changes, title) {
    counts.set(text, h("span", { class: "count" }));
    const chosen = (filter.query.get("state") ?? "exported") === changes.state && (filter.query.get("reason") ?? "") === changes.reason;
    return h("li", { class: changes.reason && "nested" },
      button([h("span", {}, text), counts.get(text)], () => filter.set(changes), { "aria-pressed": String(chosen), title }));
  }
  const keep = h("input", { type: "checkbox", onchange: () => review.configure({ keep: keep.checked ? "sure" : "all" }) });
  function update() {
    const { photos, reasons } = review.overview;
    fillIfChanged(list, [String(filter.query), reasons.map(({ reason }) => reason)], () => [
      Object.entries(STATES).map(([state, text]) => choice(text, { state, reason: "" })),
      reasons.map(({ reason, meaning }) => choice(reason, { state: "dropped", reason }, meaning)),
    ]);
    for (const [state, text] of Object.entries(STATES)) counts.get(text).textContent = number(photos[state]);
    for (const each of reasons) counts.get(each.reason).textContent = number(each.photos);
  }
  review.watch((changed) => {
    update();
    if (changed || !keep.isConnected) keep.checked = review.overview.keep === "sure";
  });
  filter.watch(update);
  return h("section", { class: "stack" }, h("h2", {}, "Photos"), list, h("label", { class: "tick" }, keep, "Export only the sure photos"));
}

export function conceptPanel(review, filter) {
  const list = h("div", { class: "stack" });
  let unsent = {}, rows = [];
  const save = reported(coalesced(() => {
    const thresholds = unsent;
    unsent = {};
    return review.configure({ thresholds });
  }));

  function row({ name, colour }) {
    const [count, value, more] = [h("span", { class: "count" }), h("output"), h("div")];
    const bars = svg("svg", { viewBox: "2 0 18 1", preserveAspectRatio: "none", "aria-hidden": "true" });
    let touchedAt = -Infinity;
    const slider = h("input", {
      type: "range", min: 0.1, max: 1, step: 0.01, "aria-label": `Threshold of ${name}`,
      oninput() {
        [unsent[name], touchedAt] = [slider.valueAsNumber, performance.now()];
        update();
        save();
      },
    });
    const toggle = button([swatch(colour), h("span", {}, name), count],
      () => filter.set({ concept: filter.query.get("concept") === name ? "" : name, variant: "" }), { title: "Show only photos with it" });

    function update() {
      const { boxes, threshold, scores, variants, unlearned } = review.overview.concepts.find((each) => each.name === name);
      const chosen = filter.query.get("concept") === name, variant = filter.query.get("variant"), most = Math.max(1, ...scores.slice(2));
      if (performance.now() - touchedAt > 1500) slider.value = threshold;
      [count.textContent, value.textContent, toggle.ariaPressed] = [number(boxes), slider.valueAsNumber.toFixed(2), chosen];
      fill(bars, scores.map((total, k) => svg("rect", {
        x: k + 0.08, width: 0.84, y: 1 - Math.sqrt(total / most), height: 1,
        fill: (k + 0.5) / scores.length >= slider.valueAsNumber ? colour : "currentColor",
      })));
      fillIfChanged(more, [chosen && variants, variant, unlearned], () => [
        unlearned && h("small", { title: unlearned }, "Not learned from its name. Box it in a few photos."),
        chosen && Object.keys(variants).length > 1 && h("ul", { class: "choices" }, Object.entries(variants).sort((a, b) => b[1] - a[1]).map(([each, total]) =>
          h("li", { class: "nested" }, button([h("span", {}, each), h("span", { class: "count" }, number(total))],
            () => filter.set({ variant: variant === each ? "" : each }), { "aria-pressed": String(variant === each) })))),
      ]);
    }
    return { update, element: h("div", { class: "concept choices" }, toggle, h("div", { class: "threshold" }, h("div", {}, bars, slider), value), more) };
  }

  function updateAll() {
    const { concepts } = review.overview;
    fillIfChanged(list, concepts.map(({ name }) => name), () => (rows = concepts.map(row)).map(({ element }) => element));
    rows.forEach(({ update }) => update());
  }
  review.watch(updateAll);
  filter.watch(updateAll);
  return h("section", { class: "stack" }, h("h2", {}, "Boxes and thresholds"), list);
}

export function searchBar(filter) {
  const input = (key, properties) => h("input", {
    ...properties, value: filter.query.get(key), oninput: ({ target }) => target.validity.valid && filter.set({ [key]: target.value }),
  });
  const score = (key, label, placeholder) => input(key, { type: "number", min: 0, max: 1, step: "any", placeholder, "aria-label": label });
  const orders = [["", "By name"], ["lowest", "Lowest score first"], ["highest", "Highest score first"], ["most", "Most boxes first"]];
  return h("div", { class: "row search" },
    input("name", { type: "search", placeholder: "File name", "aria-label": "File name" }),
    field("Score", [score("low", "Lowest score", "0"), "to", score("high", "Highest score", "1")], { class: "inline" }),
    select("sort", orders, filter.query.get("sort"), { label: "Order", onchange: ({ target }) => filter.set({ sort: target.value }) }));
}
