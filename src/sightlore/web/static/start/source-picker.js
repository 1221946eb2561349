// Choosing where photos come from, uploading a folder, and showing what it holds.
import { api, remove } from "../api.js";
import { button, counted, dialog, field, fill, h, select } from "../dom.js";
import { showError } from "../messages.js";
import { overlay } from "../overlay.js";
import { dropZone } from "./drop-zone.js";
import { uploadCollection } from "./upload.js";

const TITLES = { commons: "Wikimedia Commons", openverse: "Openverse", searxng: "SearXNG" };

export const folderName = (path) => path.split(/[\\/]/).at(-1);

// `earlier` is an order to start from. `onChange` is given the classes of the chosen annotations.
export async function sourcePicker(earlier, onChange) {
  let sources = await api("sources"), busy = Promise.resolve(), loaded, failures = [], chosenByHand = Boolean(earlier);
  const choice = select("source", [], undefined, {
    onchange() {
      [chosenByHand, failures] = [true, []];
      loaded = showPreview();
    },
  });
  const [preview, progress] = [h("div", { class: "stack" }), h("div")];

  function list(wanted) {
    const group = (label, choices) => choices.length && h("optgroup", { label }, choices.map(([value, text]) => h("option", { value }, text)));
    fill(choice,
      group("Your photos", sources.folders.map((path) => [path, `Folder: ${folderName(path)}`])),
      group("The web", sources.services.map((name) => [name, TITLES[name]])),
      h("option", { value: "" }, "Only my examples"));
    choice.value = [...sources.folders, ...sources.services, ""].includes(wanted) ? wanted : sources.folders[0] ?? sources.services[0];
    loaded = showPreview();
  }

  async function showPreview() {
    const source = choice.value;
    onChange([]);
    if (!sources.folders.includes(source)) {
      return fill(preview, source && h("p", { class: "soft" }, `The name is sent to ${TITLES[source]}, which is searched for photos of it.`));
    }
    fill(preview, h("p", { class: "soft" }, h("i", { class: "spinner" }), "Looking through the folder…"));
    const found = await api(`sources/preview?${new URLSearchParams({ source })}`).catch((error) => ({ problem: error.message }));
    if (source !== choice.value) return;
    const own = sources.uploaded.includes(source) && h("div", { class: "row" },
      h("label", { class: "button quiet" }, "Add annotations", h("input", {
        type: "file", class: "unseen", multiple: true,
        onchange: ({ target }) => upload([...target.files].map((file) => ({ file, name: file.name })), source),
      })),
      button("Delete this upload", () => confirmDeleting(source), { class: "quiet" }));
    if (found.problem) return fill(preview, h("p", { class: "problem" }, found.problem), own);
    const classesOf = (file) => Object.keys(found.annotations.find((each) => each.file === file)?.classes ?? {}).sort();
    const boxes = select("boxes", [...found.annotations.map((each) => [each.file, describe(each)]), ["", "Do not use them"]],
      earlier?.source === source ? earlier.boxes ?? "" : undefined, { onchange: () => onChange(classesOf(boxes.value)) });
    fill(preview,
      h("div", { class: "row apart" }, h("b", {}, counted(found.photos, "photo")), own),
      h("div", { class: "strip" }, found.samples.map((sample) => thumbnail(source, sample))),
      found.annotations.length && field("Annotations found", boxes),
      [...failures, ...found.notes].map((note) => h("p", { class: "note" }, note)));
    onChange(classesOf(boxes.value));
  }

  function confirmDeleting(source) {
    dialog(`Delete ${folderName(source)}?`, async () => {
      await remove(`sources?${new URLSearchParams({ source })}`);
      sources = await api("sources");
      list();
    }, "Delete", h("p", {}, "The app's copy of these photos goes. Your own files stay."));
  }

  function upload(files, into) {
    const bar = h("progress", { value: 0 });
    showError("");
    busy = busy.catch(() => {}).then(async () => {
      fill(progress, field(`Uploading ${counted(files.length, "file")}`, bar));
      const done = await uploadCollection(files, into, (share) => (bar.value = share));
      [sources, failures, chosenByHand] = [await api("sources"), done.failures, true];
      list(done.source);
    }).finally(() => fill(progress));
    return busy;
  }

  list(earlier && (earlier.source ?? (earlier.examples?.length ? "" : undefined)));
  return {
    element: h("div", { class: "stack" },
      dropZone("Drop in a folder of photos or a zip, with or without COCO, VOC or YOLO annotations", upload, [
        ["Choose a folder", { webkitdirectory: true }], ["Choose photos or a zip", { multiple: true }]]),
      progress, field("Photos from", choice), preview),
    isFolder: () => sources.folders.includes(choice.value),
    isService: () => sources.services.includes(choice.value),
    // It fails if an upload that was under way does.
    async settled() {
      if (progress.firstChild) await busy;
      await loaded;
    },
    // A private name is not sent to a search service unless the user chose that.
    keepPrivate: () => !chosenByHand && sources.services.includes(choice.value) && list(""),
  };
}

function describe({ file, photos, classes }) {
  const boxes = Object.values(classes).reduce((sum, count) => sum + count, 0);
  return `${counted(boxes, "box")} in ${counted(photos, "photo")}${file === "." ? "" : `, from ${file}`}`;
}

function thumbnail(source, sample) {
  const image = h("img", {
    src: `/api/sources/photo?${new URLSearchParams({ source, file: sample.file })}`, alt: sample.file, title: sample.file,
    onerror: () => image.replaceWith(h("span", { class: "unreadable" }, `${sample.file} cannot be read`)),
  });
  return h("div", { class: "frame" }, image, overlay(sample, sample.boxes));
}
