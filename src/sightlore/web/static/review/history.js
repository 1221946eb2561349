// Undo and redo, across the photos of a model and across its pages.
import { send } from "./outbox.js";

const OPPOSITES = { remove: "restore", restore: "remove" };
const histories = new Map();

export function historyOf(model) {
  if (!histories.has(model)) histories.set(model, newHistory(model));
  return histories.get(model);
}

// A step is a promise of the edits that take it back.
function newHistory(model) {
  const done = [], undone = [];

  function record(steps, edits) {
    const answer = Promise.resolve(edits).then((ready) => send(model, ready));
    const step = Promise.all([edits, answer]).then(([ready, { changes }]) => [
      ...changes.map((change) => ({ action: "revert", ...change })).reverse(),
      ...ready.filter(({ action }) => action in OPPOSITES).map(({ photo, action }) => ({ photo, action: OPPOSITES[action] })),
    ]);
    steps.push(step);
    step.catch(() => steps.includes(step) && steps.splice(steps.indexOf(step), 1));
    return answer;
  }

  return {
    perform(edits) {
      undone.length = 0;
      return record(done, edits);
    },
    undo: () => done.length && record(undone, done.pop()),
    redo: () => undone.length && record(done, undone.pop()),
    canUndo: () => done.length > 0,
    canRedo: () => undone.length > 0,
  };
}
