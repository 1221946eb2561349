// A place to drop files and folders, with buttons to choose them instead.
import { h } from "../dom.js";
import { icon } from "../icons.js";

// `take` is given [{file, name}], where a name includes its folders. A picker is a text and its input's properties.
export function dropZone(text, take, pickers) {
  const picker = ([label, properties]) => h("label", { class: "button" }, label, h("input", {
    type: "file", class: "unseen", ...properties,
    onchange({ target }) {
      const files = [...target.files].map((file) => ({ file, name: file.webkitRelativePath || file.name }));
      target.value = "";
      return files.length && take(files);
    },
  }));
  const zone = h("div", {
    class: "drop",
    ondragover: () => zone.classList.add("over"),
    ondragleave: () => zone.classList.remove("over"),
    async ondrop({ dataTransfer }) {
      zone.classList.remove("over");
      const dropped = [...dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
      const files = (await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : { file, name: file.name })))).flat();
      return files.length && take(files);
    },
  }, icon("upload"), h("p", {}, text), h("div", { class: "row" }, pickers.map(picker)));
  return zone;
}

async function filesIn(entry) {
  if (entry.isFile) return [{ file: await new Promise((...ends) => entry.file(...ends)), name: entry.fullPath.slice(1) }];
  const reader = entry.createReader(), found = [];
  for (;;) { // a reader gives its entries a hundred at a time
    const entries = await new Promise((...ends) => reader.readEntries(...ends));
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(filesIn))));
  }
}
