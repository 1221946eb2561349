"""`learn`: from names and a source of photos to a model on disk."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.arguments import as_list
from sightlore.common.dates import year_in
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, safe_name, text_as_path
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.corrections import (
    ExampleList,
    with_annotations,
    with_boxes,
    with_examples,
    with_photos,
    with_rejected,
)
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.features.index import Index, is_index, open_if_whole, usual_place
from sightlore.concepts.model import Model
from sightlore.concepts.pipeline import train_model
from sightlore.concepts.records import DroppedPhoto, Example, Photo
from sightlore.concepts.sources.folder import FolderSource
from sightlore.concepts.sources.licences import parse_licences
from sightlore.concepts.text.ngrams import read_phrases
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.selection import MIN_PHOTOS, shortlist

MIN_WEB_PHOTOS = 100


def learn(
    concepts: str | Sequence[str] = (),
    *,
    source: PathLike | None = None,
    out: PathLike | None = None,
    boxes: PathLike | None = None,
    examples: ExampleList = (),
    rejected: Example | Sequence[Example] = (),
    annotations: Mapping[PathLike, Annotations] | None = None,
    exclude: str | Sequence[str] = (),
    sense: int = 1,
    licenses: str | Sequence[str] = (),
    ngrams: PathLike | Sequence[PathLike] = (),
    ngram_viewer: bool = False,
    periods: int | str | Sequence[int | str] = (),
    encoder: PathLike | None = None,
    fast: bool = False,
    all_photos: bool = False,
    max_variants: int = defaults.MAX_VARIANTS,
    max_photos: int | None = None,
    quick: bool = False,
    notice: str = "",
    reporter: Reporter | None = None,
) -> Model:
    """Learn `concepts`, and save the model in the folder `out`.

    `source` is a folder, an index or a service's name. It defaults to Wikimedia Commons, but with
    `examples` or `boxes` to nothing, as a private name should not be sent anywhere unasked.

    `boxes` is a COCO, VOC or YOLO dataset, whose photos are complete and whose classes are the
    default `concepts`. `rejected` are boxes that are wrong. `quick` tunes only the encoder's heads.
    `annotations` are as for `revise`.
    """
    reporter = reporter or Reporter()
    private = bool(examples or annotations) or boxes is not None
    if source is None:
        source = "" if private else defaults.SERVICES[0]
    on_web = isinstance(source, str) and source in defaults.SERVICES
    index = (
        Index(Path(source).resolve()) if source and not on_web and is_index(Path(source)) else None
    )
    if index:
        source, encoder = index.header.source, encoder or index.header.encoder
        fast = fast or index.header.fast
    near = [Path(source)] if source and not on_web else []
    truth = {} if boxes is None else read_ground_truth(Path(boxes), None, reporter, also_in=near)
    classes = sorted({box.label for own in truth.values() for box in own if not box.difficult})
    terms = _parse_terms(as_list(concepts) or classes)
    licences = parse_licences(as_list(licenses))
    if max_photos is None:
        max_photos = defaults.MAX_WEB_PHOTOS if on_web else defaults.MAX_PHOTOS
    _check_options(on_web, licences, all_photos, sense, max_variants, max_photos)
    usual_name = text_as_path(safe_name(" ".join(term.name for term in terms), "model"))
    folder = usual_name if out is None else Path(out)
    storage.FORMAT.check_replaceable(folder)

    encoder = str(encoder or defaults.ENCODER)
    phrases = read_phrases(list(map(Path, as_list(ngrams))), terms, reporter, viewer=ngram_viewer)
    config = TrainingConfig(
        concepts=[term.name for term in terms],
        source=os.fspath(source) if on_web or not source else str(Path(source).resolve()),
        photos=[],
        unfetched=[],
        ngrams={term.name: phrases[term] for term in terms},
        all_photos=all_photos,
        max_variants=max_variants,
        max_photos=max_photos,
        notice=notice,
        sense=sense,
        private=private,
        excluded_phrases=as_list(exclude),
        periods=_decades(as_list(periods), on_web),
        fast=fast,
    )
    config = with_examples(config, as_list(examples))
    if on_web:
        config = _with_web_photos(config, licences, encoder, reporter)
    elif source or not private:
        own = index or open_if_whole(usual_place(Path(source), encoder, fast))
        config = replace(config, index=str(own.folder) if own else "")
        origin = Path(source).resolve() if own else Path(source)  # as the index spells it
        config = _with_source(config, *(index or FolderSource(origin)).photos(reporter), reporter)
    if boxes is not None:
        # Examples come again after, or a complete photo would drop the boxes drawn on it.
        config = with_examples(with_boxes(config, truth, Path(boxes), reporter), as_list(examples))
    config = with_rejected(with_annotations(config, annotations or {}), as_list(rejected))
    return train_model(config, encoder, folder, reporter, quick=quick)


def _with_source(
    config: TrainingConfig, photos: list[Photo], unfetched: list[DroppedPhoto], reporter: Reporter
) -> TrainingConfig:
    photos = shortlist(photos, config, list(map(Term.parse, config.concepts)), reporter)
    return replace(with_photos(config, photos), unfetched=unfetched)


def _with_web_photos(
    config: TrainingConfig, licences: list[str], encoder: str, reporter: Reporter
) -> TrainingConfig:
    from sightlore.concepts.crawling import crawl
    from sightlore.concepts.sources.services.registry import open_service

    service = open_service(config.source)
    if service.advice:
        reporter.note(service.advice)
    config = _with_source(config, *crawl(service, config, licences, encoder, reporter), reporter)
    return replace(config, notice=f"{config.notice} {service.notice}".strip())


def _check_options(
    on_web: bool, licences: list[str], all_photos: bool, sense: int, variants: int, photos: int
) -> None:
    fewest = MIN_WEB_PHOTOS if on_web else 2 * MIN_PHOTOS
    if variants < 0 or sense < 0 or photos < fewest:
        raise SightloreError(f"Give --max-variants and --sense from 0, --max-photos from {fewest}.")
    if on_web and all_photos:
        raise SightloreError("--all is for a folder of your own. Name one with --from.")
    if not on_web and (licences or sense > 1):
        raise SightloreError("--license and --sense are for searches. Leave them out for a folder.")


def _decades(periods: Sequence[int | str], on_web: bool) -> list[int]:
    years = list(map(year_in, periods))
    if periods and not on_web:
        raise SightloreError("--period is for searches. A folder's dates come from its photos.")
    if None in years:
        raise SightloreError(
            f"{periods[years.index(None)]} is not a period. Give decades, such as 1920s."
        )
    return sorted({year // 10 * 10 for year in years if year})


def _parse_terms(names: Sequence[str]) -> list[Term]:
    """Names that differ only by case or number are one concept, under the first spelling."""
    terms: dict[str, Term] = {}
    for term in map(Term.parse, names):
        terms.setdefault(term.noun, term)
    if not terms:
        raise SightloreError("No concept was given. Name a thing, such as dog, or give --boxes.")
    return list(terms.values())
