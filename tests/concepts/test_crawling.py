import gzip
import json
import shutil

import numpy as np
import pytest
from blocks import make_folder, paint
from places import SHARED, needs_data

import sightlore
from sightlore import SightloreError
from sightlore.concepts import storage
from sightlore.concepts.sources.licences import licence_code
from sightlore.concepts.sources.services import commons, openverse
from sightlore.concepts.text import shards

RECORDED = SHARED / "data/api-responses"
pytestmark = pytest.mark.usefixtures("unhurried", "encoder")


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    def caption(number, kind, style):
        place = ("street", "room", "field")[number // 8 % 3]
        return f"A lucky {style} zorb" if kind == "dog" else f"A {kind} in a {place}"

    return make_folder(tmp_path_factory.mktemp("hosted"), 240, caption)


def variant_names(model):
    return {variant.name for variant in model.concepts[0].variants}


def boxes_found(model, kind):
    return len(model.detect(paint(np.random.default_rng(3), [(kind, "white")])[0]))


@pytest.mark.parametrize("source", [None, "openverse", "searxng"])
def test_one_word_is_enough(stand_in, hosted, tmp_path, source):
    server = stand_in(hosted, author="<b>Author</b>")
    model = sightlore.learn("zorb", source=source, out=tmp_path / "m")
    assert variant_names(model) == {"zorb", "black zorb", "white zorb", "spotted zorb"}
    assert (boxes_found(model, "dog"), boxes_found(model, "cat")) == (1, 0)
    atlas = model.atlas.read_text("utf-8")
    assert f"{server.url}/wiki/" in atlas
    assert ("&lt;b&gt;Author" in atlas and "CC BY-SA 4.0" in atlas) is (source != "searxng")

    before = len(server.requests)
    assert sightlore.learn("zorb", source=source, out=tmp_path / "m").concepts == model.concepts
    assert len(server.requests) == before


def test_a_damaged_download_is_fetched_again(stand_in, hosted, tmp_path, cache):
    server = stand_in(hosted)
    model, before = sightlore.learn("zorb", out=tmp_path / "m"), len(server.requests)
    min(cache.glob("downloads/*/*")).write_bytes(b"oops")
    assert sightlore.learn("zorb", out=tmp_path / "m").concepts == model.concepts
    assert len(server.requests) == before + 1


def test_failed_and_opted_out_downloads_are_recorded(stand_in, hosted, tmp_path, monkeypatch):
    monkeypatch.setattr("sightlore.common.net.client.DRIP_SECONDS", 0.1)
    monkeypatch.setattr("sightlore.common.net.limits.Gate.close_for", lambda *_: None)
    server = stand_in(hosted, failing=0.2)
    content = (hosted / "IMG_0001.png").read_bytes()
    server.routes["/photos/IMG_0001.png"] = lambda r: r.reply(200, content, X_Robots_Tag="noai")
    model = sightlore.learn("zorb", out=tmp_path / "m")
    assert len(variant_names(model)) == 4
    assert {photo.reason.removeprefix("not downloaded: ") for photo in model.dropped_photos} == {
        *("HTTP 404", "HTTP 429", "HTTP 502", "it took too long", "it is not an image"),
        "its owner opts out with X-Robots-Tag",
    }


def test_a_spent_quota_names_the_service_and_keeps_what_came(stand_in, hosted, tmp_path):
    server = stand_in(hosted)

    def spent_after_own_hits(request):
        if "q=zorb&" not in request.path:
            return request.reply(429, Retry_After=40_000)
        request.reply(200, json.dumps(server.openverse(server.requests[-1][1])).encode())

    server.routes["/v1/images/"] = spent_after_own_hits
    with pytest.raises(SightloreError, match="Openverse cannot be used now: its quota is spent"):
        sightlore.learn("zorb", source="openverse", out=tmp_path / "m")
    assert len(server.asked("/photos")) == 150
    server.routes.clear()
    sightlore.learn("zorb", source="openverse", out=tmp_path / "m")
    assert len(server.asked("/photos")) == len({path for path, *_ in server.asked("/photos")})


def test_a_dead_service_is_named(tmp_path):
    with pytest.raises(SightloreError, match="Wikimedia Commons cannot be used now: no answer"):
        sightlore.learn("zorb", out=tmp_path / "m")


@pytest.mark.parametrize(
    ("source", "path", "status", "body", "message"),
    [
        ("commons", "/w/api.php", 200, b'{"error": {"code": "badvalue"}}', "Commons.*badvalue"),
        ("commons", "/w/api.php", 200, b'{"batchcomplete": true}', "has no photos"),
        ("openverse", "/v1/images/", 200, b"<html>", "Openverse.*not JSON"),
        ("searxng", "/search", 403, b"", "search.formats"),
        ("searxng", "/search", 429, b"", "its limiter refuses.*pass_ip"),
        ("openverse", "/v1/images/", 401, b'{"detail": "Expired."}', "'Expired.'.*12 hours"),
        ("openverse", "/v1/images/", 429, b'{"detail": "Throttled."}', "quota.*'Throttled.'"),
    ],
)
def test_bad_answers_are_named(
    stand_in, tmp_path, monkeypatch, source, path, status, body, message
):
    monkeypatch.setattr("sightlore.common.net.client.UNSTATED_WAIT", 0)
    monkeypatch.setenv("SIGHTLORE_OPENVERSE_TOKEN", "old")
    stand_in().routes[path] = lambda request: request.reply(status, body)
    with pytest.raises(SightloreError, match=message):
        sightlore.learn("zorb", source=source, out=tmp_path / "m")


def test_licences_budget_and_operators(stand_in, hosted, tmp_path):
    server = stand_in(hosted)
    model = sightlore.learn('-"Zorb"', licenses="commercial", max_photos=100, out=tmp_path / "m")
    licences = {photo.credit.licence for photo in storage.read_config(model.path).photos}
    assert licences == {"CC BY 4.0", "CC BY-SA 4.0"}
    assert len(server.asked("/photos")) <= 100
    assert server.requests[0][1]["gsrsearch"] == "filetype:bitmap zorb"


def test_senses_are_shown_and_can_be_chosen(stand_in, tmp_path, cache):
    def caption(number, kind, style):
        return {"dog": "a jaguar in a jungle", "car": "a jaguar with wheels"}.get(kind, "a street")

    stand_in(make_folder(tmp_path / "hosted", 240, caption))
    model = sightlore.learn("jaguar", out=tmp_path / "m")
    senses = [(sense.words, sense.learned) for sense in model.concepts[0].senses]
    assert senses == [(["jungle"], True), (["wheel"], False)]
    assert (boxes_found(model, "dog"), boxes_found(model, "car")) == (1, 0)

    shutil.rmtree(cache / "downloads")
    other = sightlore.revise(model.path, sense=2)
    assert (boxes_found(other, "dog"), boxes_found(other, "car")) == (0, 1)
    with pytest.raises(SightloreError, match="no sense 3"):
        sightlore.revise(model.path, sense=3)


@pytest.fixture
def unparsed(tmp_path):
    return make_folder(tmp_path / "photos", caption="a {kind} that we think looks {style}")


def test_fetched_ngrams_resume_and_are_then_used(stand_in, unparsed, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(shards, "PIECE", 200)
    lines = [f"dog_NOUN=>spotted_ADJ\t{year}\t30\t1" for year in range(1990, 2000)]
    lines += [f"door_NOUN=>w{k * 7919}_ADJ\t1990\t500\t1" for k in range(200)]
    server, name = stand_in(), shards.SHARD.format("d")
    server.files[name] = shard = gzip.compress("\n".join(lines).encode())
    server.routes[f"/books/{name}"] = lambda r: (
        r.byte_range(shard) if len(server.requests) < 4 else r.reply(503)
    )
    with pytest.raises(SightloreError, match="Google Books Ngrams cannot be used"):
        sightlore.fetch_ngrams("dogs")
    assert "Shards to download: 1" in capsys.readouterr().err

    server.routes.clear()
    server.requests.clear()
    (table,) = sightlore.fetch_ngrams("dogs")
    assert server.requests[1][2]["Range"] == "bytes=400-599"
    assert list(table.parent.iterdir()) == [table]
    assert gzip.decompress(table.read_bytes()).startswith(b"dog_noun=>spotted_adj\t1990,30,0\t1991")
    assert "spotted dog" in variant_names(
        sightlore.learn("dog", source=unparsed, out=tmp_path / "m")
    )


def test_the_viewer_is_asked_only_on_request(stand_in, unparsed, tmp_path):
    server = stand_in()
    sightlore.learn("dog", source=unparsed, out=tmp_path / "m")
    assert server.requests == []
    model = sightlore.learn("dog", source=unparsed, ngram_viewer=True, out=tmp_path / "m")
    assert variant_names(model) == {"dog", "spotted dog"}


def test_licence_codes():
    names = ["CC BY-SA 3.0 de", "CC0", "Public domain", "CC BY-NC-ND 2.0", "by", "GFDL", ""]
    assert list(map(licence_code, names)) == ["by-sa", "cc0", "pd", "by-nc-nd", "by", None, None]
    assert licence_code("No restrictions") == "pd"


def shape(value, path=""):
    """Every path in a JSON value, with the type at its end."""
    if isinstance(value, dict):
        return {leaf for key, item in value.items() for leaf in shape(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {leaf for item in value for leaf in shape(item, f"{path}[]")}
    return {(path, type(value))}


@needs_data
def test_parsers_and_stand_in_agree_with_recorded_answers(stand_in, hosted):
    real = {file.stem: json.loads(file.read_bytes()) for file in RECORDED.glob("*.json")}
    first = commons.parse_hits(real["commons_search"])[0]
    assert "/960px-" in first.url
    assert (first.credit.author, first.credit.licence) == (
        "Civil War Glass Negatives",
        "Public domain",
    )
    assert "John S. Mosby" in first.texts
    old = commons.parse_hits(real["commons_imageinfo_v1"])
    assert old[1].credit.author == "Photo: Eckhard Henkel / Wikimedia Commons / CC BY-SA 3.0 DE"
    licences = [hit.credit.licence for hit in openverse.parse_hits(real["openverse_search"])]
    assert list(map(licence_code, licences)) == ["by-sa", "by-nc-nd", "pd"]

    server, page = stand_in(hosted), {"page": 1, "page_size": 20}
    ours = shape(server.commons({"gsrsearch": "zorb", "gsrlimit": 50}))
    unrecorded = {path for path, _ in ours - shape(real["commons_search"])}
    assert unrecorded <= {".query.pages[].imageinfo[].extmetadata.LicenseUrl.value"}
    assert shape(server.openverse(page | {"q": "zorb"})) <= shape(real["openverse_search"])
    assert server.openverse(page | {"q": "nothing"}) == real["openverse_empty"]
