// Sending a folder's files to the server, in pieces.
import { api, remove } from "../api.js";

const PIECE = 8e6, AT_ONCE = 3;

const isHidden = (name) => name.split("/").some((part) => part.startsWith("."));

// Gives the new source, and a sentence for each file that did not arrive.
export async function uploadCollection(given, into, onProgress) {
  const files = given.filter(({ name }) => !isHidden(name)), failures = [];
  const total = files.reduce((sum, { file }) => sum + file.size + 1, 0);
  const path = `collections/${(await api("collections", {})).id}`;
  let sent = 0, stopped;

  async function sendAll(queue) {
    for (const { file, name } of queue) {
      try {
        for (let offset = 0; !stopped && (offset < file.size || !offset); offset += PIECE) {
          const bytes = await file.slice(offset, offset + PIECE).arrayBuffer();
          await api(`${path}/files?${new URLSearchParams({ name, offset })}`, new Blob([bytes]));
          onProgress((sent += bytes.byteLength + !offset) / total);
        }
      } catch (error) {
        if (error.offline || error.status === 404) stopped = error;
        else failures.push(`${name} was not added: ${error.message}`);
      }
    }
  }

  const queue = files.values();
  await Promise.all(Array.from({ length: AT_ONCE }, () => sendAll(queue)));
  if (stopped) {
    remove(path).catch(() => {}); // else the server clears it when it starts
    throw stopped;
  }
  const { source } = await api(`${path}/finish`, into ? { into } : {}).catch((error) => {
    throw new Error([error.message, ...failures.slice(0, 3)].join(" "));
  });
  return { source, failures };
}
