"""Work on a model's folder, for tests to run in other processes."""

import json
import threading

from sightlore import Reporter
from sightlore.common.files import write_folder
from sightlore.common.locks import wait_for_lock
from sightlore.common.model_folder import ModelFormat, read_part

FORMAT = ModelFormat("sightlore-toy", 1, "toy")
QUIET = Reporter(quiet=True)


def save(folder, mark):
    parts = {f"{name}.json": json.dumps([name, mark] * 2000).encode() for name in ("left", "right")}
    FORMAT.save(folder, {"mark": mark}, parts, reporter=QUIET)


def read(folder, between_parts=lambda: None):
    """The marks of the manifest and of each part, which in a whole model are one."""

    def parse(manifest):
        left = json.loads(read_part(folder, manifest["left"]))
        between_parts()
        return {manifest["mark"], left[1], json.loads(read_part(folder, manifest["right"]))[1]}

    return FORMAT.read(folder, parse)


def save_repeatedly(start, folder, writer, times):
    start.wait()
    for count in range(times):
        save(folder, f"{writer} {count}")


def count_up(start, folder, times):
    start.wait()
    for _ in range(times):
        with FORMAT.editing(folder, folder, QUIET):
            (mark,) = read(folder)
            save(folder, mark + 1)


def hold_lock(held, folder):
    with wait_for_lock(folder, QUIET):
        held.set()
        threading.Event().wait()


def stall_in_export(begun, folder):
    def files():
        yield "a", b"a"
        begun.set()
        threading.Event().wait()

    write_folder(folder, files())


def add_examples(start, model, examples):
    """Between its reading and its saving, it waits for the other run to have read or be waiting."""
    from sightlore.cli import main
    from sightlore.shapes.fewshot.recogniser import Recogniser

    save, note, met = Recogniser.save, Reporter.note, []

    def meeting(function):
        def call(*arguments):
            if not met:
                met.append(start.wait())
            return function(*arguments)

        return call

    Recogniser.save, Reporter.note = meeting(save), meeting(note)
    raise SystemExit(main(["fewshot", "add", str(model), str(examples)]))
