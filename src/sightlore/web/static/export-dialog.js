import { api, modelPath, startJob } from "./api.js";
import { counted, dialog, field, h, number, select } from "./dom.js";

const FORMATS = [["coco", "COCO"], ["yolo", "YOLO (Ultralytics)"], ["voc", "PASCAL VOC"], ["label-studio", "Label Studio"], ["onnx", "ONNX detector"]];

export async function exportDialog(model) {
  // Without its photos, a model can still be exported as a detector.
  const review = await api(`${modelPath(model)}/review`).catch((error) => ({ problem: error.message }));
  const options = h("div", { class: "stack", hidden: Boolean(review.problem) },
    h("div", { class: "row" },
      field("Variants as", select("variants", [["attributes", "Attributes"], ["classes", "Classes"]])),
      field("Photos in val, %", h("input", { name: "val", type: "number", min: 0, max: 90, value: 20, required: true }))),
    !review.problem && h("p", { class: "note" }, summary(review)));
  const format = select("format", review.problem ? FORMATS.slice(-1) : FORMATS, undefined, {
    onchange: () => (options.hidden = format.value === "onnx"),
  });
  const submit = ({ val, ...values }) => startJob({ kind: "export", model, ...values, val_share: val / 100 });
  dialog(`Export ${model}`, submit, "Export", field("Format", format), options, review.problem && h("p", { class: "note" }, review.problem));
}

function summary({ photos, boxes, stale }) {
  return [
    `As the review shows it: ${counted(photos.exported, "photo")} with ${counted(boxes, "box")}.`,
    photos.empty && `Backgrounds, with no box: ${number(photos.empty)}.`,
    photos.dropped && `Left out, and named in report.csv: ${number(photos.dropped)}.`,
    stale && `The boxes of ${counted(stale, "photo")} are being brought up to date. The export waits for them, so these counts may change.`,
  ].filter(Boolean).join(" ");
}
