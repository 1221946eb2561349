"""Every feature's time through each interface, and `detect` beside its peers in the same run."""

import gzip
import itertools
import shutil
import time
import zipfile
from collections import Counter
from pathlib import Path

from common import linked, parser, read_rows, scratch, seconds, served, timed_command
from peers import PEERS, open_peer
from PIL import Image

import sightlore
from sightlore.common.cache import cache_root
from sightlore.common.parallel import map_in_order
from sightlore.concepts.datasets.ground_truth import VOC_SPELLINGS
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.text.vocabulary import is_listed
from sightlore.concepts.text.words import singular, split_words

CANDIDATES, CONCEPTS = 5000, 300
PEER_PHOTOS = 24
QUIET = sightlore.Reporter(quiet=True)


def detecting(options, classes, workspace):
    small = list(read_ground_truth(options.data / "photos/voc-test"))[: options.photos]
    large = [scratch() / photo.name for photo in small[: options.photos // 5]]
    for photo, enlarged in zip(small, large, strict=False):
        Image.open(photo).resize((4000, 3000)).save(enlarged, quality=92)
    sets, base = (small, large), []

    def row(name, timer, most=None):
        rates = [len(photos[:most]) / timer(photos[:most]) for photos in sets]
        base.extend(rates)
        cells = (f"{rate:.1f} | {rate / peer:.1f}" for rate, peer in zip(rates, base, strict=False))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    print("| | 0.2 MP photos a second | Ratio | 12 MP photos a second | Ratio |")
    for kind in options.peers:
        (peer := open_peer(kind, classes))(small[0])
        row(f"The peer, {kind}", lambda photos, p=peer: seconds(list, map(p, photos)), PEER_PHOTOS)
    for name in ("usual", "fast"):
        model, cache = sightlore.load(workspace / "models" / name, reporter=QUIET), scratch()
        timed_command("detect", model.path, small[0], "--no-cache", cache=cache)
        images = [Image.open(photo) for photo in small[:4]]
        list(model.detect_each(images))

        def in_python(photos, model=model):
            copies = list(map(unseen, photos))
            return seconds(list, model.detect_each(copies, cache=False))

        def as_command(photos, model=model, cache=cache):
            return timed_command("detect", model.path, linked(photos), "--no-cache", cache=cache)[0]

        row(f"{name}, Python", in_python)
        row(f"{name}, the whole command", as_command)
        with served(workspace) as request:

            def post(photo, path=f"models/{name}/detect", request=request):
                return request(path, photo.read_bytes())

            post(small[0])
            row(
                f"{name}, web API", lambda photos, p=post: seconds(list, map_in_order(p, photos, 2))
            )
        score = model.evaluate(options.data / "photos/voc-test").mean_average_precision
        print(f"{name}: mAP {score:.1f}", flush=True)


def unseen(photo):
    """A copy that no cache knows."""
    (copy := scratch() / photo.name).write_bytes(photo.read_bytes() + bytes(str(copy), "utf-8"))
    return copy


def features(options, classes, workspace):
    photos, shapes = options.data / "photos", options.data / "shapes"
    captioned, model = photos / "captioned", workspace / "models/usual"
    one = next(photos.glob("voc-test/JPEGImages/*"))

    def row(title, arguments, call=None, order=None, cache=None):
        """`arguments` is a function, so that each run can have an output of its own."""
        took, memory = timed_command(*arguments(), cache=cache)
        cells = [f"{took:.2f}", f"{memory:.1f}", f"{seconds(call):.2f}" if call else ""]
        print(
            f"| {title} | {' | '.join(cells)} | {f'{seconds(job, order):.2f}' if order else ''} |",
            flush=True,
        )

    def job(order):
        number = request("jobs", order)["id"]
        while (state := request(f"jobs/{number}")["state"]) in ("queued", "running"):
            time.sleep(0.05)
        assert state == "done"

    print("| | Command, s | Peak GB | Python, s | Web API, s |")
    row("`--help`", lambda: ["--help"])
    cache = scratch()
    row(
        "`detect` on one photo, preparing the runtime",
        lambda: ["detect", model, one, "--no-cache"],
        cache=cache,
    )
    loaded = sightlore.load(model)
    loaded.detect(unseen(one))
    row(
        "`detect` on one photo",
        lambda: ["detect", model, one, "--no-cache"],
        lambda: loaded.detect(unseen(one)),
        cache=cache,
    )
    row("`demo`, with an empty cache", lambda: ["demo", "--out", scratch()], cache=scratch())
    timed_command("learn", "dog", "--from", captioned, "--out", dog := workspace / "models/dog")
    with served(workspace, captioned, photos / "tagged") as request:
        for title, names, source in (
            ("`learn` 20 classes, 1,321 photos seen", classes, photos / "tagged"),
            ("`learn` a further concept, 2,531 photos seen", ["boy"], captioned),
        ):
            row(
                title,
                lambda n=names, s=source: ["learn", *n, "--from", s, "--out", scratch()],
                lambda n=names, s=source: sightlore.learn(
                    n, source=s, out=scratch(), reporter=QUIET
                ),
                {"kind": "learn", "concepts": names, "source": str(source.resolve())},
            )
        for embedded in cache_root().glob("texts-*"):
            shutil.rmtree(embedded)
        ngrams = many_ngrams(options.data, "girl")
        row(
            f"The same with {CANDIDATES:,} new phrases",
            lambda: ["learn", "girl", "--ngrams", ngrams, "--from", captioned, "--out", scratch()],
        )
        row(
            "`revise`",
            lambda: ["revise", dog, "--exclude", "white dog", "--out", scratch()],
            lambda: sightlore.revise(dog, exclude="white dog", out=scratch(), reporter=QUIET),
            {"kind": "revise", "model": "dog", "exclude": ["white dog"]},
        )
        for layout in ("coco", "onnx"):
            row(
                f"`export` as {layout}",
                lambda f=layout: ["export", model, "--format", f, "--out", scratch() / "out"],
                lambda f=layout: sightlore.export(model, f, scratch() / "out", reporter=QUIET),
                {"kind": "export", "model": "usual", "format": layout},
            )
    many = commonest_nouns(captioned)
    row(
        f"`learn` {len(many)} concepts, 2,531 photos seen",
        lambda: ["learn", *many, "--from", captioned, "--out", scratch()],
    )
    row(
        "`similar`",
        lambda: ["similar", dog, "black dog"],
        lambda: sightlore.load(dog).nearest("black dog"),
    )
    (counts := scratch() / "years.tsv").write_text(
        "".join(
            f"{word} dog\t{year}\t{year % len(word) + 9}\t1\n"
            for word in words_of(options.data)
            for year in range(1950, 2000)
        )
    )
    row(
        "`timeline`, 50 years of 5,000 phrases",
        lambda: ["timeline", "dog", "--ngrams", counts],
        lambda: sightlore.timeline("dog", ngrams=counts),
    )
    shape_features(shapes, row)


def shape_features(shapes, row):
    fewshot, progress = sightlore.fewshot, sightlore.progress
    zipfile.ZipFile(shapes / "omniglot/images_evaluation.zip").extractall(glyphs := scratch())
    characters, examples, model = sorted(glyphs.glob("*/*/*")), scratch(), scratch()
    for k, character in enumerate(characters[:20]):
        shutil.copytree(linked(sorted(character.iterdir())[:1]), examples / str(k))
    row(
        "`fewshot fit`, 20 classes",
        lambda: ["fewshot", "fit", examples, "--out", model],
        lambda: fewshot.fit(examples),
    )
    for some in (characters[:1], characters[:50]):
        row(
            f"`fewshot predict`, {20 * len(some):,} images",
            lambda s=some: ["fewshot", "predict", model, *s],
            lambda s=some: list(fewshot.load(model).predict_each(s)),
        )
    zipfile.ZipFile(shapes / "cloth/cloth.zip").extractall(cloth := scratch())
    rooms, fitted, folder = progress.rooms(scratch(), 30), scratch(), scratch()
    row("`progress fit`, 30 demonstrations", lambda: ["progress", "fit", rooms, "--out", fitted])
    frames = sorted(rooms.glob("*/*.png"))
    row(
        f"`progress score`, {len(frames)} frames",
        lambda: ["progress", "score", fitted, rooms],
        lambda: list(map(progress.load(fitted).score, frames)),
    )
    room = min(rooms.glob("*/*.json"))
    row(
        "`progress tidy`",
        lambda: ["progress", "tidy", fitted, room],
        lambda: progress.load(fitted).tidy(room),
    )
    timed_command("progress", "fit", cloth / "fold", "--out", folder)
    garment = min(cloth.glob("fold_validation/*/*.png"))
    row(
        "`progress fold`",
        lambda: ["progress", "fold", folder, garment],
        lambda: progress.load(folder).fold(garment),
    )
    row(
        "`tangram generate`, 1,000 figures",
        lambda: ["tangram", "generate", "--count", 1000, "--out", scratch()],
    )


def commonest_nouns(folder: Path) -> list[str]:
    """Of the vocabulary's, in its captions."""
    counts = Counter(word for _, text in read_rows(folder) for word in split_words(text))
    return [w for w, _ in counts.most_common() if is_listed(w) and singular(w) == w][:CONCEPTS]


def words_of(data: Path) -> list[str]:
    with gzip.open(data / "ngrams/bigrams.csv.gz", "rt", encoding="utf-8") as lines:
        words = {w.split("_")[0].lower() for line in lines for w in line.rsplit(",", 1)[0].split()}
    return sorted(word for word in words if word.isalpha() and len(word) > 2)[:CANDIDATES]


def many_ngrams(data: Path, concept: str) -> Path:
    """Real words from the ngram file, each put before and after the concept."""
    patterns = (f"{{}}_ADJ {concept}_NOUN,1000\n", f"{concept}_NOUN {{}}_NOUN,900\n")
    file = scratch() / "ngrams.csv"
    file.write_text("".join(p.format(w) for p, w in itertools.product(patterns, words_of(data))))
    return file


def main() -> None:
    tables = {"detect": detecting, "features": features}
    arguments = parser(__doc__)
    arguments.add_argument("--photos", type=int, default=300, help="how many to detect in")
    arguments.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    arguments.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    options, workspace = arguments.parse_args(), scratch()
    truth = read_ground_truth(options.data / "photos/voc-test")
    classes = sorted({VOC_SPELLINGS.get(b.label, b.label) for bs in truth.values() for b in bs})
    for name, flags in (("usual", []), ("fast", ["--fast"])):
        source = options.data / "photos/tagged"
        timed_command(
            "learn", *classes, "--from", source, "--out", workspace / "models" / name, *flags
        )
    for name in options.only:
        tables[name](options, classes, workspace)


if __name__ == "__main__":
    main()
