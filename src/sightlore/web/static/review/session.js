// A review's overview, kept fresh for as long as its page is open.
import { api, modelPath, poll } from "../api.js";
import { drained, outbox } from "./outbox.js";

export async function openReview(name, signal) {
  const path = modelPath(name), listeners = [];
  if (!outbox.offline) await drained();
  const review = {
    name, path,
    overview: await api(`${path}/review`),
    colour: (concept) => review.overview.concepts.find((each) => each.name === concept)?.colour ?? "#fff",
    imageOf: ({ id, content }, size) => `/api/${path}/photos/${id}/image?size=${size}&content=${content}`,
    // A listener is told whether the photos may have changed.
    watch(listener) {
      listeners.push(listener);
      listener(false);
    },
    refresh: async () => take(await api(`${path}/review?since=${review.overview.revision}`)),
    configure: async (settings) => take(await api(`${path}/review`, settings)),
    act: (action) => api(`${path}/${action}`, {}).then(review.refresh),
  };

  function take(answer) {
    const { revision } = review.overview;
    if (answer.revision < revision || signal.aborted) return;
    Object.assign(review.overview, answer);
    for (const listener of listeners) listener(answer.revision !== revision);
  }

  poll(review.refresh, 700, signal);
  return review;
}
